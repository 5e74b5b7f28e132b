// Internal: the bytes in which Paddle saves a tensor.
//
//   u32 0, u64 LoD levels, and for each level a u64 size in bytes and its offsets
//   u32 0, i32 size, a TensorType message of that size
//   the elements, row-major and little-endian
//
// SelectedRows have another first line: u32 0, a u64 count, that many i64 rows, and an i64 height.
#pragma once

#include "paddle/fluid/framework/graph.h"
#include "paddle/fluid/framework/io/input_file.h"
#include "paddle/fluid/framework/selected_rows.h"

namespace scull::io {

// Reads the next record into parameter.constant. It must have the declared shape. Half-precision
// elements are widened to the declared type; any other type replaces the declared one. A parameter
// of floats that is stored as SelectedRows becomes the dense table that they stand for.
void ReadParameter(InputFile& file, Value& parameter);

// Reads the next record as it is, on the host, with its rows checked. Types are treated as above.
SelectedRows ReadSelectedRows(InputFile& file, const std::string& name, DataType declared);

}  // namespace scull::io
