// Internal: the element-wise parts of an LSTM step, between its products.
#pragma once

#include "paddle/fluid/operators/math/detail/lstm_compute.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// One row for each active sequence. Here each gate, and each state, is padded to whole vectors.
template <typename T>
struct LstmStep {
  const LstmOptions& options;
  const T* peepholes;  // null if there are none
  Matrix<T> gates;     // g, i, f and o: before their activations, and then after
  Matrix<T> cell;      // c, and then c'
  Matrix<T> output;    // m
};

// One sequence at one step, on the way back.
template <typename T>
struct LstmBackStep {
  int64_t row;
  const T* previous_cell;  // null means zeros
  const T* d_output;       // the gradient of m
  T* d_cell;               // what later steps add to the gradient of c'; becomes that of c
};

template <typename T>
struct LstmKernels {
  // Activates the gates, and writes c' and m.
  void (*update)(const LstmStep<T>& step);
  // Clips padded rows in place, if `limit` is positive.
  void (*clip)(T limit, Matrix<T> values);
  // `d_state` holds what later steps add to the gradient of h'. It becomes the gradient of m, or
  // with a projection that of m projection_weight.
  void (*hidden_grad)(const detail::LstmTape<T>& tape, int64_t row, T* d_state);
  // Gives the gradients of the gates and of c.
  void (*update_grad)(const detail::LstmTape<T>& tape, const LstmBackStep<T>& step);

  static const LstmKernels& For(Isa isa);
};

}  // namespace scull::math::jit
