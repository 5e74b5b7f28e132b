// Internal: what a loss needs of one row of logits.
#pragma once

#include <cstdint>

#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// softmax(x) = e^(x - shift) / sum.
struct ShiftedSum {
  double shift;
  double sum;
};

struct WeightedLogits {
  double weights;  // sum(weight)
  double logits;   // sum(weight (x - shift)), over the weights that are not 0
};

template <typename T>
struct CrossEntropyKernels {
  // `guess` is one of the logits. It serves as the shift unless it is far below the largest, so
  // that one pass is nearly always enough. `powers`, if not null, receives e^(x - shift).
  ShiftedSum (*sum_exponentials)(const T* x, int64_t count, T guess, T* powers);
  WeightedLogits (*weigh)(const T* x, const T* weights, int64_t count, double shift);
  // Turns powers into dloss (powers norm - weights). Null weights are zeros.
  void (*finish_gradient)(T* powers, const T* weights, int64_t count, double norm, T dloss);

  static const CrossEntropyKernels& For(Isa isa);
};

}  // namespace scull::math::jit
