// NumPy's .npy format: a short header in Python syntax, then the elements.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/function_ref.h"

namespace scull::cli {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
inline constexpr uint64_t kLongestNpyHeader = 1 << 16;

// Reads a file of `size` bytes, in either element order and byte order. `read` gives its next bytes
// or throws. Unsigned integers of 16 bits or more become int64.
Tensor ReadNpy(uint64_t size, FunctionRef<void(void* destination, uint64_t bytes)> read);

// What goes before the tensor's own bytes.
std::string NpyHeader(const Tensor& tensor);

}  // namespace scull::cli
