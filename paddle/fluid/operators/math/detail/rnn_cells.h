// Internal: each device's walks for the cells of rnn.h, but for the LSTM, which has its own.
#pragma once

#include <span>

#include "paddle/fluid/operators/math/detail/recurrent_input.h"
#include "paddle/fluid/operators/math/rnn.h"

namespace scull::math::detail {

constexpr int GateCount(RnnCell cell) {
  return cell == RnnCell::kLstm ? 4 : cell == RnnCell::kGru ? 3 : 1;
}

// Of the cells that have one gate.
constexpr Activation PlainActivation(RnnCell cell) {
  return cell == RnnCell::kRelu ? Activation::kRelu : Activation::kTanh;
}

// One direction of one layer. Only `hidden` is always there.
struct RnnPass {
  RnnCell cell;
  bool reverse;
  const PackedRnn* weights;
  const Tensor* h0;
  Tensor* hidden;
  Tensor* gates;  // the GRU's r, u, c and bc
  Tensor* last_hidden;
};

// The passes run at the same time. Their cells, and their weights' shapes, are the same.
void RnnForward(const CpuContext& context, const RecurrentInput& input,
                std::span<const RnnPass> passes);
void RnnForward(const GpuContext& context, const RecurrentInput& input,
                std::span<const RnnPass> passes);

// The walk back through time. A matrix that is absent or not wanted has null data.
template <typename T>
struct RnnTape {
  RnnCell cell;
  bool reverse;
  Matrix<const T> h0;
  Matrix<const T> hidden;
  Matrix<const T> gates;
  Matrix<const T> d_hidden;
  Matrix<const T> d_last_hidden;
  // What the walk writes. Only the last is optional.
  Matrix<T> d_a;
  Matrix<T> d_b;       // the same memory as d_a, but for the GRU
  Matrix<T> previous;  // h, as each row saw it
  Matrix<T> d_h0;
};

template <typename T>
void RnnBackward(const CpuContext& context, Offsets offsets, const Tensor& hidden_weight,
                 const RnnTape<T>& tape);
template <typename T>
void RnnBackward(const GpuContext& context, Offsets offsets, const Tensor& hidden_weight,
                 const RnnTape<T>& tape);

}  // namespace scull::math::detail
