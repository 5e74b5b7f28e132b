// Public.
#pragma once

#include "paddle/fluid/framework/tensor.h"

namespace scull {

// Some rows of a [height, width] matrix whose other rows are zero, such as a table's gradient. Rows
// may come in any order and more than once; it stands for the matrix in which duplicates are
// summed.
struct SelectedRows {
  int64_t height = 0;
  Tensor rows;   // int64 [n]
  Tensor value;  // [n, width], on the same device
};

}  // namespace scull
