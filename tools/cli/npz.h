// NumPy's .npz files: zip archives of .npy arrays. The LoD of the array NAME is kept in the integer
// arrays NAME@lod0, NAME@lod1 and so on, outermost first.
#pragma once

#include <string>

#include "paddle/fluid/inference/model.h"

namespace scull::cli {

inline constexpr std::string_view kGradientSuffix = "@GRAD";

// Skips the keys that end in kGradientSuffix, unless `gradients` are wanted.
TensorMap ReadNpz(const std::string& path, bool gradients = false);

// The file appears whole or not at all. The tensors are contiguous and on the host.
void WriteNpz(const std::string& path, const TensorMap& tensors);

}  // namespace scull::cli
