#include "tests/framework/io/files.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "paddle/fluid/platform/enforce.h"

namespace scull::test {

namespace fs = std::filesystem;

TemporaryFolder::TemporaryFolder() : path_(fs::temp_directory_path() / "scull-XXXXXX") {
  SCULL_ENFORCE(mkdtemp(path_.data()) != nullptr, "cannot create {}", path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void WriteFile(const std::string& path, const std::string& bytes) {
  fs::create_directories(fs::path(path).parent_path());
  std::ofstream file(path, std::ios::binary);
  SCULL_ENFORCE(file << bytes << std::flush, "cannot write {}", path);
}

std::string ReadFile(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  SCULL_ENFORCE(file, "cannot read {}", path);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

}  // namespace scull::test
