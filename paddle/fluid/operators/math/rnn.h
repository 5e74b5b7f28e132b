// Public: stacks of recurrent layers as PyTorch, cuDNN and Paddle's `rnn` define them, over ragged
// or padded sequences.
#pragma once

#include <span>
#include <vector>

#include "paddle/fluid/framework/generator.h"
#include "paddle/fluid/operators/math/lstm_compute.h"

namespace scull::math {

// With a = x input_weight' + input_bias and b = h hidden_weight' + hidden_bias, each cut into G
// gates of D > 0 units:
enum class RnnCell {
  kLstm,  // G = 4: a + b is (zi, zf, zg, zo) of lstm_compute.h, with its default activations
  // G = 3: r = sigmoid(ar + br), u = sigmoid(au + bu), c = tanh(ac + r * bc), h' = u * h + (1 - u)
  // * c. Unlike that of gru_compute.h, it resets after the product.
  kGru,
  kTanh,  // G = 1: h' = tanh(a + b)
  kRelu,  // G = 1: h' = max(a + b, 0)
};

struct RnnOptions {
  RnnCell cell = RnnCell::kLstm;
  // Each layer walks both ways, and its output is the forward direction's beside the backward
  // one's.
  bool bidirectional = false;

  bool operator==(const RnnOptions&) const = default;
};

// The weights of one direction of one layer, or their gradients. A stack is a list of N of these,
// by layer and then by direction, all float32 or all float64. The forward pass on a GPU also takes
// float16 or bfloat16.
template <typename Pointee>
struct RnnTensors {
  Pointee* input_weight = nullptr;   // [G D, the width of the layer's input]
  Pointee* hidden_weight = nullptr;  // [G D, D]
  Pointee* input_bias = nullptr;     // [G D]; the weights have both biases or neither
  Pointee* hidden_bias = nullptr;    // [G D]
  // Beside float32, either weight may be int8, with a float32 scale for each of its G D rows. Its
  // products are then as fc.h describes, and there is no gradient.
  Pointee* input_weight_scales = nullptr;
  Pointee* hidden_weight_scales = nullptr;
};
using RnnParameters = RnnTensors<const Tensor>;

namespace detail {
struct RnnSizes {
  RnnOptions options;
  DataType dtype;
  int64_t passes;  // N
  int64_t input_width;
  int64_t units;
};

struct PackedRnn {
  PackedLstm products;       // every cell has the LSTM's two
  PackedWeight hidden_bias;  // the LSTM adds this to its one bias instead
};
}  // namespace detail

// Parameters, copied and packed for one context's device and instruction set. The sources may be on
// the host or on that device.
class RnnWeights {
 public:
  RnnWeights(const DeviceContext& context, const RnnOptions& options,
             std::span<const RnnParameters> parameters)
      : sizes_{.options = options} {
    Refresh(context, parameters);
  }

  // Packs new values, into the same memory if the shapes are the same. No call may be using them.
  void Refresh(const DeviceContext& context, std::span<const RnnParameters> parameters);

 private:
  template <typename Context>
  friend class RnnFunctor;

  detail::RnnSizes sizes_;
  std::vector<detail::PackedRnn> packed_;
};

// S sequences, and what else is given of them.
struct RnnInputs {
  // Ragged, [T, I] with one LoD level, or padded, [L, S, I]. Rows may be strided.
  const Tensor& x;
  // For a padded x: int32 or int64 [S], from 0 to L. Without it each has L steps. It may be on the
  // host; if it is on a GPU, the call waits for it.
  const Tensor* lengths = nullptr;
  const Tensor* h0 = nullptr;  // [N, S, D]; a state starts at 0 without it
  const Tensor* c0 = nullptr;  // likewise; for the LSTM only
  // For training: the probability with which DropoutFunctor drops what a layer hands to the next,
  // and where it draws. The gradient needs the same two.
  double dropout = 0;
  RandomStream stream = {};
};

// The outputs, or their gradients.
template <typename Pointee>
struct RnnResults {
  // The last layer's: x's shape and LoD, but D or 2D wide, and 0 at padded steps. Rows may be
  // strided.
  Pointee* y = nullptr;
  // [N, S, D], optional: the states after the last real step, so h0 and c0 for an empty sequence.
  Pointee* last_hidden = nullptr;
  Pointee* last_cell = nullptr;
};

// `saved` is optional: what the gradient needs, in a layout of our own.
//
// Padded steps are never read and cost no arithmetic. No output may overlap an input. A NaN spreads
// within its own sequence only. On the CPU a sequence gives the same bits alone as in any batch,
// ragged or padded. Each step of each layer adds the error of two fc and two activations.
template <typename Context>
class RnnFunctor {
 public:
  explicit RnnFunctor(const RnnOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const RnnInputs& inputs, const RnnWeights& weights,
                  const RnnResults<Tensor>& outputs, Tensor* saved = nullptr) const;
  // For weights that are used once: packs them on the way.
  void operator()(const Context& context, const RnnInputs& inputs,
                  std::span<const RnnParameters> parameters, const RnnResults<Tensor>& outputs,
                  Tensor* saved = nullptr) const;

 private:
  RnnOptions options_;
};

// Those that are null are skipped; the others are overwritten.
struct RnnGradients {
  Tensor* x = nullptr;  // 0 at padded steps
  Tensor* h0 = nullptr;
  Tensor* c0 = nullptr;
  std::span<const RnnTensors<Tensor>> parameters;  // N of them, or none
};

// The gradients from the forward call's inputs, parameters and `saved`, and the gradients of its
// outputs, where null means 0. The parameters must be on the context's device.
template <typename Context>
class RnnGradFunctor {
 public:
  explicit RnnGradFunctor(const RnnOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const RnnInputs& inputs,
                  std::span<const RnnParameters> parameters, const Tensor& saved,
                  const RnnResults<const Tensor>& d_outputs, const RnnGradients& gradients) const;

 private:
  RnnOptions options_;
};

}  // namespace scull::math
