// Public: gated recurrent units over ragged sequences.
#pragma once

#include "paddle/fluid/operators/math/activation_functions.h"
#include "paddle/fluid/operators/math/detail/packed_weight.h"

namespace scull::math {

// With (xu, xr, xc) = input [input_weight] + bias, each step of each sequence computes
//
//   u = gate(xu + h Wu)    r = gate(xr + h Wr)    c = candidate(xc + (r * h) Wc)
//   h' = (1 - u) * h + u * c,    or in origin mode    h' = u * h + (1 - u) * c
struct GruOptions {
  bool reverse = false;  // walk each sequence from its end; rows keep their order
  bool origin_mode = false;
  Activation gate = Activation::kSigmoid;
  Activation candidate = Activation::kTanh;
};

// The plain weights of D > 0 units, all float32 or all float64. The forward pass on a GPU also
// takes float16 or bfloat16. Leave out what is absent.
struct GruParameters {
  // [D, 3D] in Paddle's layout, which is not one matrix: [Wu Wr] as [D, 2D], then Wc as [D, D].
  Tensor weight;
  Tensor bias;          // 3D elements
  Tensor input_weight;  // [M, 3D]; without it the input is projected already
  // Beside float32, either weight may be int8, with a float32 scale for each of its 3D columns:
  // those of [Wu Wr], then those of Wc. Its products are then as fc.h describes.
  Tensor weight_scales;
  Tensor input_weight_scales;
};

namespace detail {
struct PackedGru {
  PackedWeight gates;
  PackedWeight candidate;
  PackedWeight bias;
  PackedWeight input;
};
}  // namespace detail

// Parameters, copied and packed for one context's device and instruction set. The sources may be on
// the host or on that device.
class GruWeights {
 public:
  GruWeights(const DeviceContext& context, const GruParameters& parameters) {
    Refresh(context, parameters);
  }
  GruWeights(const DeviceContext& context, const Tensor& weight, const Tensor& bias = {})
      : GruWeights(context, GruParameters{weight, bias}) {}

  // Packs new values, into the same memory if the shapes are the same. No call may be using them.
  void Refresh(const DeviceContext& context, const GruParameters& parameters);

  // Internal.
  const detail::PackedGru& packed() const { return packed_; }

 private:
  detail::PackedGru packed_;
};

//   input    [T, 3D], or [T, M] with an input_weight; one LoD level of S sequences
//   h0       [S, D], optional; the state starts at 0 without it
//   hidden   [T, D], with the input's LoD
//   gates    [T, 3D], optional: u, r and c of each row, which the gradient needs
//
// Rows may be strided, so `hidden` can be part of a concatenation. No output may overlap an input.
// Sequences may be empty. A NaN spreads within its own sequence only. On the CPU a sequence gives
// the same bits alone as in any batch. Each step adds the error of an fc and an activation.
template <typename Context>
class GruFunctor {
 public:
  explicit GruFunctor(const GruOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& input, const GruWeights& weights,
                  const Tensor* h0, Tensor* hidden, Tensor* gates = nullptr) const;
  // For weights that are used once: packs them on the way.
  void operator()(const Context& context, const Tensor& input, const GruParameters& parameters,
                  const Tensor* h0, Tensor* hidden, Tensor* gates = nullptr) const;

 private:
  GruOptions options_;
};

// Two GRUs on one input, usually in opposite directions, which run at the same time. `hidden` is
// [T, D1 + D2], and both states start at 0.
template <typename Context>
class BidirectionalGruFunctor {
 public:
  explicit BidirectionalGruFunctor(const GruOptions& first = {},
                                   const GruOptions& second = {.reverse = true})
      : first_(first), second_(second) {}

  void operator()(const Context& context, const Tensor& input, const GruWeights& first,
                  const GruWeights& second, Tensor* hidden) const;

 private:
  GruOptions first_;
  GruOptions second_;
};

// Those that are null are skipped; the others are overwritten.
struct GruGradients {
  // [T, 3D], of the projected input. With an input_weight, FcGradFunctor takes it from here.
  Tensor* input = nullptr;
  Tensor* weight = nullptr;  // [D, 3D], laid out as the weight is
  Tensor* bias = nullptr;    // [3D]
  Tensor* h0 = nullptr;      // [S, D]; 0 for an empty sequence
};

// The gradients from the forward call's weight, h0, hidden and gates, and the gradient of hidden.
template <typename Context>
class GruGradFunctor {
 public:
  explicit GruGradFunctor(const GruOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& weight, const Tensor* h0,
                  const Tensor& hidden, const Tensor& gates, const Tensor& d_hidden,
                  const GruGradients& gradients) const;

 private:
  GruOptions options_;
};

}  // namespace scull::math
