// Internal: the element-wise part of a step of the cells in detail/rnn_cells.h.
#pragma once

#include "paddle/fluid/operators/math/detail/rnn_cells.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

template <typename T>
struct RnnKernels {
  // Turns h into h', and a GRU's a into r, u and c. There is a row for each active sequence, and
  // each gate, and the state, is padded to whole vectors.
  void (*update)(RnnCell cell, Matrix<T> a, Matrix<const T> b, Matrix<T> h);
  // Gives a row's d_a and d_b. `d_state` holds what later steps add to the gradient of h', and
  // becomes that part of the gradient of h which does not pass through b.
  void (*update_grad)(const detail::RnnTape<T>& tape, int64_t row, T* d_state);

  static const RnnKernels& For(Isa isa);
};

}  // namespace scull::math::jit
