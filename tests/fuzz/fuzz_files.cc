#include "tests/fuzz/fuzz_files.h"

#include <algorithm>
#include <cstdlib>

#include "tests/framework/io/files.h"

namespace scull::test::fuzz {
namespace {

namespace fs = std::filesystem;

const TemporaryFolder kFolder;

}  // namespace

std::string Stage(const std::string& name, std::string_view bytes) {
  std::string path = kFolder / name;
  fs::remove(path);  // some file systems write to the disk when a file is overwritten
  WriteFile(path, std::string(bytes));
  return path;
}

std::vector<fs::path> ExtraFiles(std::initializer_list<std::string_view> endings) {
  constexpr uintmax_t kLargest = 64 << 10;
  std::vector<fs::path> files;
  const char* const folder = std::getenv("SCULL_FUZZ_MODELS");
  if (folder == nullptr) return files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const auto matches = [&](std::string_view end) { return entry.path().string().ends_with(end); };
    if (entry.is_regular_file() && entry.file_size() <= kLargest &&
        std::any_of(endings.begin(), endings.end(), matches)) {
      files.push_back(entry.path());
    }
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::vector<std::string> WithExtraFiles(std::vector<std::string> seeds,
                                        std::initializer_list<std::string_view> endings) {
  for (const fs::path& file : ExtraFiles(endings)) seeds.push_back(ReadFile(file));
  return seeds;
}

}  // namespace scull::test::fuzz
