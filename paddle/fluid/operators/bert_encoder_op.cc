// The operators that Paddle fuses an encoder into, but for skip_layernorm in layer_norm_op.cc.
#include <optional>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/bert_encoder_functor.h"
#include "paddle/fluid/operators/math/fc.h"
#include "paddle/fluid/operators/normalized_embedding.h"
#include "paddle/fluid/operators/quantized_slots.h"
#include "paddle/fluid/operators/tensor_lists.h"

namespace scull::operators {
namespace {

template <typename Context>
class EmbeddingLayerNormOp {
 public:
  EmbeddingLayerNormOp(const Context& context, OpBuilder& op)
      : ids_(op.Ins("Ids")), embedding_(context, op, "Embs"), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    Scratch scratch(context);
    embedding_.Run(context, frame, TensorList(frame, ids_, scratch), frame[out_], scratch);
  }

 private:
  std::vector<Input> ids_;
  NormalizedEmbedding<Context> embedding_;
  Output out_;
};

// W is [H, 3, heads d] and Bias [3, heads d]; the projection takes those two dimensions as one.
Tensor WeightMatrix(const Tensor& weight) {
  SCULL_ENFORCE(weight.rank() >= 2, "W must be [H, 3, heads x head size], got {}", weight);
  return weight.Reshape({weight.dim(0), weight.shape().Product(1, weight.rank())});
}

Tensor Flat(const Tensor& bias) { return bias.Reshape({bias.numel()}); }

// The transpose_* attributes have no effect in Paddle either.
template <typename Context>
class MultiheadMatmulOp {
 public:
  MultiheadMatmulOp(const Context& context, OpBuilder& op)
      : attend_({.heads = op.attributes().Get("head_number", 1),
                 .alpha = op.attributes().Get("alpha", 1.0)}),
        x_(op.In("Input")),
        bias_qk_(op.OptionalIn("BiasQK")),
        out_(op.Out("Out")) {
    const bool constant = op.AllConstant({"W", "Bias"});
    const Tensor* weight = constant ? op.Constant("W") : nullptr;
    const Tensor* bias = constant ? op.Constant("Bias") : nullptr;
    if (weight != nullptr && bias != nullptr) {
      const Tensor flat_bias = Flat(*bias);
      packed_.emplace(context, math::QuantizedWeight{WeightMatrix(*weight), ScalesOf(op, "W")},
                      &flat_bias);
    } else {
      weight_ = op.In("W");
      bias_ = op.In("Bias");
    }
  }

  void Run(const Context& context, const Frame& frame) const {
    Scratch scratch(context);
    Tensor qkv(scratch.allocator());
    const math::FcFunctor<Context> project;
    if (packed_) {
      project(context, frame[x_], *packed_, &qkv);
    } else {
      const Tensor bias = Flat(frame[bias_]);
      project(context, frame[x_], WeightMatrix(frame[weight_]), &bias, &qkv);
    }
    attend_(context, qkv, frame[bias_qk_], frame[out_]);
  }

 private:
  math::MultiHeadAttentionFunctor<Context> attend_;
  Input x_;
  OptionalInput bias_qk_;
  Output out_;
  Input weight_;
  Input bias_;
  std::optional<math::FcWeights> packed_;
};

}  // namespace

void RegisterBertEncoderOp(Registry& registry) {
  registry.Add<EmbeddingLayerNormOp>("fused_embedding_eltwise_layernorm");
  registry.Add<MultiheadMatmulOp>("multihead_matmul");
}

}  // namespace scull::operators
