#include "tools/cli/writable.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "paddle/fluid/platform/enforce.h"

namespace scull::cli {
namespace {

namespace fs = std::filesystem;

// Permissions alone do not tell, least of all to root.
void TryFileIn(const fs::path& folder, const std::string& destination) {
  std::string name = folder / ".scull-XXXXXX";
  const int descriptor = mkstemp(name.data());
  if (descriptor < 0) {
    Fail(ErrorCode::kFileSystem, "cannot write {}: {}", destination,
         std::generic_category().message(errno));
  }
  close(descriptor);
  unlink(name.c_str());
}

}  // namespace

void CheckCanWriteFile(const std::string& path) {
  std::error_code ignored;  // trying will tell
  const bool exists = fs::exists(path, ignored);
  if (exists && !fs::is_regular_file(path))
    Fail(ErrorCode::kFileSystem, "cannot write {}: it is not a regular file", path);
  TryFileIn((exists ? fs::canonical(path) : fs::absolute(path)).parent_path(), path);
}

void CheckCanWriteFolder(const std::string& path) {
  std::error_code ignored;
  fs::path folder = fs::absolute(path);
  while (folder.has_relative_path() && !fs::exists(fs::symlink_status(folder, ignored)))
    folder = folder.parent_path();
  TryFileIn(folder, path);
}

}  // namespace scull::cli
