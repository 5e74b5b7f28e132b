// Internal: the element-wise halves of a GRU step, between its products.
#pragma once

#include "paddle/fluid/operators/math/detail/gru_compute.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// One row for each active sequence. Here each gate, and the state, is padded to whole vectors.
template <typename T>
struct GruStep {
  GruOptions options;
  Matrix<T> gates;  // u, r and c: before their activations, and then after
  Matrix<T> state;
  Matrix<T> reset_state;
  Matrix<T> hidden;  // the layer's output, of which this step writes `rows`
  const int64_t* rows;
};

// One sequence at one step, on the way back.
template <typename T>
struct GruBackStep {
  int64_t row;
  T* d_state;              // what later steps add to the gradient of h'; becomes that of h
  const T* d_reset_state;  // the gradient of r * h
};

template <typename T>
struct GruKernels {
  // Activates u and r, and sets reset_state.
  void (*reset)(const GruStep<T>& step);
  // Activates c, and writes the new state to `state` and `hidden`.
  void (*update)(const GruStep<T>& step);
  // The gradients of those two. The first gives those of u and c; the second that of r.
  void (*update_grad)(const detail::GruTape<T>& tape, const GruBackStep<T>& step);
  void (*reset_grad)(const detail::GruTape<T>& tape, const GruBackStep<T>& step);

  static const GruKernels& For(Isa isa);
};

}  // namespace scull::math::jit
