// Finds out before a long job whether its results can be written. Both throw if not.
#pragma once

#include <string>

namespace scull::cli {

void CheckCanWriteFile(const std::string& path);
// The folder, and those above it, need not exist yet.
void CheckCanWriteFolder(const std::string& path);

}  // namespace scull::cli
