// Internal: each device's part of lstm_compute.
#pragma once

#include <span>

#include "paddle/fluid/operators/math/detail/recurrent_input.h"
#include "paddle/fluid/operators/math/lstm_compute.h"

namespace scull::math::detail {

// Where gate g, i, f or o, counted from 0, lies among the four.
constexpr int GatePlace(LstmGateOrder order, int gate) {
  const int candidate = static_cast<int>(order);
  return gate == 0 ? candidate : gate - (gate <= candidate ? 1 : 0);
}

// The first column of each gate, if each has `size` of them.
struct GateColumns {
  constexpr GateColumns(LstmGateOrder order, int64_t size)
      : g(GatePlace(order, 0) * size),
        i(GatePlace(order, 1) * size),
        f(GatePlace(order, 2) * size),
        o(GatePlace(order, 3) * size) {}

  int64_t g, i, f, o;
};

// One LSTM over the input.
struct LstmPass {
  LstmOptions options;
  const PackedLstm* weights;
  const Tensor* h0;
  const Tensor* c0;
  Tensor* hidden;
  Tensor* cell;
  Tensor* gates;
  // Optional: each sequence's states at its end.
  Tensor* last_hidden = nullptr;
  Tensor* last_cell = nullptr;
};

// The passes run at the same time. Their weights have the same shapes.
void LstmForward(const CpuContext& context, const RecurrentInput& input,
                 std::span<const LstmPass> passes);
void LstmForward(const GpuContext& context, const RecurrentInput& input,
                 std::span<const LstmPass> passes);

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
  Matrix<const T> d_last_hidden;
  Matrix<const T> d_last_cell;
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
