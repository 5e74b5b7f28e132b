// Internal: the bytes in which Paddle saves a tensor.
//
//   u32 0, u64 LoD levels, and for each level a u64 size in bytes and its offsets
//   u32 0, i32 size, a TensorType message of that size
//   the elements, row-major and little-endian
#pragma once

#include "paddle/fluid/framework/graph.h"
#include "paddle/fluid/framework/io/input_file.h"

namespace scull::io {

// Reads the next record into parameter.constant. It must have the declared shape. Half-precision
// elements are widened to the declared type; any other type replaces the declared one.
void ReadParameter(InputFile& file, Value& parameter);

}  // namespace scull::io
