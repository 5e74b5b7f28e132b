// Internal: each device's part of gru_compute.
#pragma once

#include <span>

#include "paddle/fluid/operators/math/gru_compute.h"

namespace scull::math::detail {

// One GRU over the input.
struct GruPass {
  GruOptions options;
  const PackedGru* weights;
  const Tensor* h0;
  Tensor* hidden;
  Tensor* gates;
};

void GruForward(const CpuContext& context, const Tensor& input, std::span<const GruPass> passes);
void GruForward(const GpuContext& context, const Tensor& input, std::span<const GruPass> passes);

// The walk back through time. The weights' gradients are then products over all rows at once.
template <typename T>
struct GruTape {
  GruOptions options;
  Matrix<const T> h0;  // its data is null if there is none
  Matrix<const T> hidden;
  Matrix<const T> gates;
  Matrix<const T> d_hidden;
  // What the walk writes.
  Matrix<T> d_gates;         // of u, r and c before their activations
  Matrix<T> previous;        // h, as each row saw it
  Matrix<T> reset_previous;  // r * h
  Matrix<T> d_h0;            // its data is null if it is not wanted
};

// `gate_weight` is [Wu Wr], and `candidate_weight` is Wc.
template <typename T>
void GruBackward(const CpuContext& context, Offsets offsets, const Tensor& gate_weight,
                 const Tensor& candidate_weight, const GruTape<T>& tape);
template <typename T>
void GruBackward(const GpuContext& context, Offsets offsets, const Tensor& gate_weight,
                 const Tensor& candidate_weight, const GruTape<T>& tape);

}  // namespace scull::math::detail
