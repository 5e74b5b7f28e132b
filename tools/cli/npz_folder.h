#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "paddle/fluid/platform/enforce.h"

namespace scull::cli {

// In name order. There must be at least one.
inline std::vector<std::string> NpzFilesIn(const std::string& folder) {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".npz") files.push_back(entry.path());
  }
  SCULL_ENFORCE(!files.empty(), "{} holds no .npz file", folder);
  std::ranges::sort(files);
  return files;
}

}  // namespace scull::cli
