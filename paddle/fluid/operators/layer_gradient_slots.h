// Internal: the outputs that the gradients of nce and hierarchical_sigmoid share.
#pragma once

#include "paddle/fluid/framework/operator.h"
#include "paddle/fluid/operators/math/picked_rows.h"

namespace scull::operators {

class LayerGradientSlots {
 public:
  LayerGradientSlots(OpBuilder& op, std::string_view dx, std::string_view dweight)
      : dx_(op.OptionalOut(dx)), dbias_(op.OptionalOut("Bias@GRAD")) {
    const std::vector<AnyOutput> weights = op.AnyOuts(dweight);
    if (!weights.empty()) dweight_ = weights[0];
  }

  math::LayerGradients In(const Frame& frame) const {
    const ValueKind kind = dweight_.kind;
    return {.x = frame[dx_],
            .weight = kind == ValueKind::kTensor ? frame.Get<Tensor>(dweight_) : nullptr,
            .sparse_weight =
                kind == ValueKind::kSelectedRows ? frame.Get<SelectedRows>(dweight_) : nullptr,
            .bias = frame[dbias_]};
  }

 private:
  OptionalOutput dx_;
  OptionalOutput dbias_;
  AnyOutput dweight_;
};

}  // namespace scull::operators
