// Internal: each device's part of lstm_compute.
#pragma once

#include "paddle/fluid/operators/math/lstm_compute.h"

namespace scull::math::detail {

// One LSTM over the input.
struct LstmPass {
  LstmOptions options;
  const PackedLstm* weights;
  const Tensor* h0;
  const Tensor* c0;
  Tensor* hidden;
  Tensor* cell;
  Tensor* gates;
};

void LstmForward(const CpuContext& context, const Tensor& input, const LstmPass& pass);
void LstmForward(const GpuContext& context, const Tensor& input, const LstmPass& pass);

// pi, pf and po, a padded width apart. Null if there are none.
template <typename T>
const T* PeepholesOf(const PackedLstm& weights) {
  return weights.peepholes ? weights.bias.row<T>() + 4 * weights.bias.padded_width() : nullptr;
}

// The walk back through time. The weights' gradients are then sums over all rows at once. A matrix
// that is absent or not wanted has null data, and so null rows.
template <typename T>
struct LstmTape {
  LstmOptions options;
  bool projects;
  const T* peepholes;  // not padded
  Matrix<const T> h0;
  Matrix<const T> c0;
  Matrix<const T> hidden;
  Matrix<const T> cell;
  Matrix<const T> gates;
  Matrix<const T> d_hidden;
  Matrix<const T> d_cell;
  // What the walk writes. Only the first is always wanted.
  Matrix<T> d_gates;       // of g, i, f and o before their activations
  Matrix<T> previous;      // h, as each row saw it
  Matrix<T> d_peepholes;   // each row's share
  Matrix<T> output;        // m
  Matrix<T> d_projection;  // of m projection_weight
  Matrix<T> d_h0;
  Matrix<T> d_c0;
};

template <typename T>
void LstmBackward(const CpuContext& context, Offsets offsets, const LstmParameters& parameters,
                  const LstmTape<T>& tape);
template <typename T>
void LstmBackward(const GpuContext& context, Offsets offsets, const LstmParameters& parameters,
                  const LstmTape<T>& tape);

}  // namespace scull::math::detail
