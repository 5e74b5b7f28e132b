// Internal: what the devices share of hierarchical_sigmoid. Each body is for one position.
#pragma once

#include <math.h>

#include "paddle/fluid/operators/math/detail/matrix_bit_code.h"

namespace scull::math::detail {

// Turns logits into terms of the loss.
template <typename T>
struct BranchLosses {
  SCULL_HOST_DEVICE void operator()(Item item) const {
    const int64_t i = item.index;
    const T z = values[i] > 40 ? 40 : values[i] < -40 ? -40 : values[i];
    const T tail =
        paths.nodes.data[i] == kNoRow ? static_cast<T>(unused_loss) : ::log1p(::exp(-::fabs(z)));
    // ln(1 + e^z) - z is ln(1 + e^-z).
    const T margin = paths.bits[i] ? -z : z;
    values[i] = (margin > 0 ? margin : 0) + tail;
    if (softplus != nullptr) softplus[i] = (z > 0 ? z : 0) + tail;
  }

  Paths paths;
  double unused_loss;
  T* values;
  T* softplus;
};

// The gradients of the logits. e^-softplus is 1 - sigmoid(z).
template <typename T>
struct BranchSlopes {
  SCULL_HOST_DEVICE void operator()(Item item) const {
    const int64_t i = item.index;
    const T miss = paths.bits[i] ? ::exp(-softplus[i]) : ::expm1(-softplus[i]);
    slopes[i] = -miss * dloss[item.row];
  }

  Paths paths;
  const T* softplus;
  const T* dloss;
  T* slopes;
};

}  // namespace scull::math::detail
