// NumPy's .npz files: zip archives of .npy arrays. The LoD of the array NAME is kept in the integer
// arrays NAME@lod0, NAME@lod1 and so on, outermost first.
#pragma once

#include <string>
#include <vector>

#include "paddle/fluid/framework/limits.h"
#include "paddle/fluid/inference/model.h"

namespace scull::cli {

inline constexpr std::string_view kGradientSuffix = "@GRAD";
// NumPy's key for the first array that is saved without one.
inline constexpr std::string_view kUnnamedArray = "arr_0";

// Also reads a lone .npy file, as kUnnamedArray. Skips the keys that end in kGradientSuffix, unless
// `gradients` are wanted.
TensorMap ReadNpz(const std::string& path, bool gradients = false, const Limits& limits = {});

// In name order. There must be at least one.
std::vector<std::string> NpzFilesIn(const std::string& folder);

// The file appears whole or not at all. The tensors are contiguous and on the host.
void WriteNpz(const std::string& path, const TensorMap& tensors);

}  // namespace scull::cli
