// What scull bench feeds a model when it is given no inputs.
#pragma once

#include <span>

#include "paddle/fluid/framework/limits.h"
#include "paddle/fluid/inference/model.h"

namespace scull::cli {

// Inputs of the declared types: a batch of one, or one sequence of 32 rows, with 128 for any other
// size that is left open. Floats are uniform in [0, 1). Integers are 0, which is a valid id.
TensorMap MakeUpInputs(std::span<const TensorInfo> declared, const Limits& limits = {});

}  // namespace scull::cli
