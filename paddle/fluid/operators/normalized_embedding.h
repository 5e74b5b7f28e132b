// Internal: what fused_embedding_eltwise_layernorm and lookup_layer_norm share.
#pragma once

#include "paddle/fluid/framework/operator.h"
#include "paddle/fluid/operators/math/bert_encoder_functor.h"
#include "paddle/fluid/operators/quantized_slots.h"
#include "paddle/fluid/operators/tensor_lists.h"

namespace scull::operators {

// The tables in the slot `tables`, and the layer_norm that follows the sum of their rows.
template <typename Context>
class NormalizedEmbedding {
 public:
  NormalizedEmbedding(const Context& context, OpBuilder& op, std::string_view tables)
      : embed_(op.attributes().Get("epsilon", 1e-5)),
        tables_(op.Ins(tables)),
        scale_(op.In("Scale")),
        bias_(op.In("Bias")) {
    for (size_t i = 0; i < tables_.size(); ++i) {
      table_scales_.push_back(TableScalesOf(context, op, tables, i));
    }
  }

  void Run(const Context& context, const Frame& frame, std::span<const Tensor* const> ids,
           Tensor* out, Scratch& scratch) const {
    embed_(context, ids, TensorList(frame, tables_, scratch), frame[scale_], frame[bias_], out,
           table_scales_);
  }

 private:
  math::EmbEltwiseLayerNormFunctor<Context> embed_;
  std::vector<Input> tables_;
  std::vector<Tensor> table_scales_;
  Input scale_;
  Input bias_;
};

}  // namespace scull::operators
