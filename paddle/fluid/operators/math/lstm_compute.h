// Public: long short-term memory over ragged sequences, with optional peepholes and projection.
#pragma once

#include "paddle/fluid/operators/math/activation_functions.h"
#include "paddle/fluid/operators/math/detail/packed_weight.h"

namespace scull::math {

// How the four gates lie side by side, in the input, the weights and `gates`. The value is g's
// place.
enum class LstmGateOrder { kGifo = 0, kIfgo = 2, kIfog = 3 };

// With (zg, zi, zf, zo) = input [input_weight] + bias + h weight, each step of each sequence
// computes
//
//   g = candidate(zg)    i = gate(zi + pi * c)    f = gate(zf + pf * c)
//   c' = clip(g * i + f * c)    o = gate(zo + po * c')    m = o * cell(c')
//   h' = m,    or with a projection_weight    h' = clip(projection(m projection_weight))
struct LstmOptions {
  bool reverse = false;  // walk each sequence from its end; rows keep their order
  Activation gate = Activation::kSigmoid;
  Activation candidate = Activation::kTanh;
  Activation cell = Activation::kTanh;
  Activation projection = Activation::kIdentity;
  // If positive, the largest magnitude of c', and of a projected h'. A value that reaches it passes
  // no gradient on.
  double cell_clip = 0;
  double projection_clip = 0;
  LstmGateOrder order = LstmGateOrder::kGifo;
};

// The plain weights of D > 0 units with a hidden state of width P > 0, all float32 or all float64.
// The forward pass on a GPU also takes float16 or bfloat16. Without a projection P is D. Leave out
// what is absent.
struct LstmParameters {
  Tensor weight;             // [P, 4D]
  Tensor bias;               // 4D elements, and with peepholes 3D more: pi, pf and po
  Tensor input_weight;       // [M, 4D]; without it the input is projected already
  Tensor projection_weight;  // [D, P]
  bool peepholes = false;    // they need a bias
  // Beside float32, any weight may be int8, with a float32 scale for each column. Its products are
  // then as fc.h describes, and there is no gradient.
  Tensor weight_scales;
  Tensor input_weight_scales;
  Tensor projection_weight_scales;
};

namespace detail {
struct PackedLstm {
  PackedWeight gates;
  PackedWeight bias;
  PackedWeight input;
  PackedWeight projection;
  bool peepholes = false;
};
}  // namespace detail

// Parameters, copied and packed for one context's device and instruction set. The sources may be on
// the host or on that device.
class LstmWeights {
 public:
  LstmWeights(const DeviceContext& context, const LstmParameters& parameters) {
    Refresh(context, parameters);
  }
  LstmWeights(const DeviceContext& context, const Tensor& weight, const Tensor& bias = {})
      : LstmWeights(context, LstmParameters{weight, bias}) {}

  // Packs new values, into the same memory if the shapes are the same. No call may be using them.
  void Refresh(const DeviceContext& context, const LstmParameters& parameters);

  // Internal.
  const detail::PackedLstm& packed() const { return packed_; }

 private:
  detail::PackedLstm packed_;
};

//   input    [T, 4D], or [T, M] with an input_weight; one LoD level of S sequences
//   h0, c0   [S, P] and [S, D], each optional; a state starts at 0 without it
//   hidden   [T, P], with the input's LoD
//   cell     [T, D], optional: c' of each row
//   gates    [T, 4D], optional: g, i, f and o of each row. The gradient needs these and `cell`.
//
// Rows may be strided, so `hidden` can be part of a concatenation. No output may overlap an input.
// Sequences may be empty. A NaN spreads within its own sequence only, and is not clipped. On the
// CPU a sequence gives the same bits alone as in any batch. Each step adds the error of an fc and
// two activations, and with a projection that of a second fc.
template <typename Context>
class LstmFunctor {
 public:
  explicit LstmFunctor(const LstmOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& input, const LstmWeights& weights,
                  const Tensor* h0, const Tensor* c0, Tensor* hidden, Tensor* cell = nullptr,
                  Tensor* gates = nullptr) const;
  // For weights that are used once: packs them on the way.
  void operator()(const Context& context, const Tensor& input, const LstmParameters& parameters,
                  const Tensor* h0, const Tensor* c0, Tensor* hidden, Tensor* cell = nullptr,
                  Tensor* gates = nullptr) const;

 private:
  LstmOptions options_;
};

// Those that are null are skipped; the others are overwritten.
struct LstmGradients {
  // [T, 4D], of the projected input. With an input_weight, FcGradFunctor takes it from here.
  Tensor* input = nullptr;
  Tensor* weight = nullptr;             // [P, 4D]
  Tensor* bias = nullptr;               // [4D], or with peepholes [7D]
  Tensor* projection_weight = nullptr;  // [D, P]; only if there is one
  Tensor* h0 = nullptr;                 // [S, P]; 0 for an empty sequence
  Tensor* c0 = nullptr;                 // [S, D]; likewise
};

// The gradients from the forward call's parameters, initial states and three outputs, and the
// gradients of hidden and cell. Either of those two may be null, which means 0. The parameters must
// be on the context's device.
template <typename Context>
class LstmGradFunctor {
 public:
  explicit LstmGradFunctor(const LstmOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const LstmParameters& parameters, const Tensor* h0,
                  const Tensor* c0, const Tensor& hidden, const Tensor& cell, const Tensor& gates,
                  const Tensor* d_hidden, const Tensor* d_cell,
                  const LstmGradients& gradients) const;

 private:
  LstmOptions options_;
};

}  // namespace scull::math
