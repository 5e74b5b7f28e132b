// Public: what the losses share that score x against only a few rows of a weight.
#pragma once

#include "paddle/fluid/framework/selected_rows.h"

namespace scull::math {

// Each is like its input, and may be null if it is not wanted.
struct LayerGradients {
  Tensor* x = nullptr;
  Tensor* weight = nullptr;
  // The same as just the rows that were used, ascending. A GPU waits once, to learn their number.
  SelectedRows* sparse_weight = nullptr;
  Tensor* bias = nullptr;
};

}  // namespace scull::math
