// lookup_layer_norm, which only a pass makes: layer_norm, over the last axis, of the sum of the
// rows W[k][Ids[k]]. Unlike in fused_embedding_eltwise_layernorm, the ids may be int32, have any
// rank, and broadcast. With ids_end_in_one, their last axis is that of lookup_table's.
#include <array>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/broadcast_input.h"
#include "paddle/fluid/operators/ids_input.h"
#include "paddle/fluid/operators/lookup_layer_norm_limits.h"
#include "paddle/fluid/operators/math/cast.h"
#include "paddle/fluid/operators/math/detail/broadcast.h"
#include "paddle/fluid/operators/normalized_embedding.h"

namespace scull::operators {
namespace {

template <typename Context>
class LookupLayerNormOp {
 public:
  LookupLayerNormOp(const Context& context, OpBuilder& op)
      : ids_(op.Ins("Ids")),
        embedding_(context, op, "W"),
        y_(op.Out("Y")),
        ids_end_in_one_(op.attributes().Get("ids_end_in_one", false)),
        norm_axis_(op.attributes().Get("begin_norm_axis", 1)) {
    SCULL_ENFORCE(!ids_.empty() && ids_.size() <= kMostLookupTables, "expected 1 to {} Ids, got {}",
                  kMostLookupTables, ids_.size());
  }

  void Run(const Context& context, const Frame& frame) const {
    const Shape common = CommonShape(frame);
    const Shape tokens = common.Slice(0, common.rank() - (ids_end_in_one_ ? 1 : 0));
    SCULL_ENFORCE(tokens.rank() == norm_axis_, "Ids must have {} axes of tokens, got {}",
                  norm_axis_, common);
    Scratch scratch(context);
    std::array<Tensor, kMostLookupTables> columns;
    const std::span<const Tensor*> list = scratch.TakeHost<const Tensor*>(std::ssize(ids_));
    Lod lod;
    for (size_t k = 0; k < ids_.size(); ++k) {
      const Tensor& ids = frame[ids_[k]];
      if (lod.empty()) lod = math::detail::BroadcastLod(ids, common);
      columns[k] = Fitted(context, AsInt64(context, ids, scratch), common, scratch)
                       .Reshape({common.numel(), 1})
                       .WithLod({});
      list[k] = &columns[k];
    }
    Tensor* const y = frame[y_];
    embedding_.Run(context, frame, list, y, scratch);
    *y = y->Reshape(tokens.Append({y->columns()})).WithLod(lod);
  }

 private:
  Shape CommonShape(const Frame& frame) const {
    Shape common;
    for (const Input input : ids_) {
      const Tensor& ids = frame[input];
      if (ids_end_in_one_) CheckIdsEndInOne(ids);
      common = math::detail::BroadcastShape("Ids", common, ids.shape());
    }
    return common;
  }

  static Tensor AsInt64(const Context& context, const Tensor& ids, Scratch& scratch) {
    if (ids.dtype() != DataType::kInt32) return ids;
    Tensor wide(scratch.allocator());
    math::CastFunctor<Context>{DataType::kInt64}(context, ids, &wide);
    return wide;
  }

  std::vector<Input> ids_;
  NormalizedEmbedding<Context> embedding_;
  Output y_;
  bool ids_end_in_one_;
  int norm_axis_;
};

}  // namespace

void RegisterLookupLayerNormOp(Registry& registry) {
  registry.Add<LookupLayerNormOp>("lookup_layer_norm");
}

}  // namespace scull::operators
