// From the arrays that a user has saved to the inputs that a model takes.
#pragma once

#include <span>

#include "paddle/fluid/inference/model.h"

namespace scull::cli {

// An array with no name goes to a model's only input. Floats become the declared type of float, and
// integers that of integer; a value that does not fit is an error. All else is left as it is.
TensorMap FitInputs(TensorMap arrays, std::span<const TensorInfo> declared);

}  // namespace scull::cli
