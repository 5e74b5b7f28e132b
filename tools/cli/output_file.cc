#include "tools/cli/output_file.h"

#include <unistd.h>

#include <filesystem>

#include "paddle/fluid/platform/enforce.h"

namespace scull::cli {

namespace fs = std::filesystem;

void WriteWhole(const std::string& path, FunctionRef<void(const std::string&)> write) {
  fs::path temporary;
  try {
    // The rename must replace neither a device nor a link, only the file behind it.
    const bool exists = fs::exists(path);
    SCULL_ENFORCE(!exists || fs::is_regular_file(path), "it is not a regular file");
    const fs::path target = exists ? fs::canonical(path) : fs::path(path);
    temporary = fmt::format("{}.{}.partial", target.string(), getpid());
    write(temporary);
    fs::rename(temporary, target);
  } catch (const std::exception& error) {
    std::error_code ignored;
    fs::remove(temporary, ignored);
    Fail(ErrorCode::kFileSystem, "cannot write {}: {}", path, error.what());
  }
}

}  // namespace scull::cli
