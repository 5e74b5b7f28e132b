// Internal: one step through the states of a label; see detail/ctc_loss.h.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// `shares` has a row for staying, advancing and skipping, and a column for each state. Every row
// and array has room for whole vectors and then two more values.
struct CtcKernels {
  int64_t (*lanes)();
  // next[s] = emitted[s] + ln(e^alpha[s] + e^alpha[s - 1] + e^(alpha[s - 2] + skip[s])). alpha has
  // two values of -infinity in front. Writes the shares, unless their data is null.
  void (*advance)(const double* alpha, const double* skip, const double* emitted, double* next,
                  Matrix<double> shares);
  // Turns the states' probabilities into those of the step before. Zeros follow the last state.
  void (*retreat)(Matrix<const double> shares, double* occupancy);

  static const CtcKernels& For(Isa isa);
};

}  // namespace scull::math::jit
