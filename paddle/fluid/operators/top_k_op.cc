#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/top_k.h"
#include "paddle/fluid/operators/scalar_input.h"

namespace scull::operators {
namespace {

template <typename Context>
class TopKOp {
 public:
  TopKOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        k_tensor_(op.OptionalIn("K")),
        out_(op.Out("Out")),
        indices_(op.Out("Indices")),
        k_(op.attributes().Get<int64_t>("k", 1)),
        axis_(op.attributes().Get("axis", -1)) {
    if (!op.attributes().Get("largest", true)) {
      Fail(ErrorCode::kUnsupported, "only the largest elements are supported");
    }
  }

  void Run(const Context& context, const Frame& frame) const {
    if (axis_ != -1 && axis_ != frame[x_].rank() - 1) {
      Fail(ErrorCode::kUnsupported, "only the last axis is supported, got {} for {}", axis_,
           frame[x_]);
    }
    const Tensor* given = frame[k_tensor_];
    const int64_t k =
        given != nullptr ? ScalarInput<int64_t, int32_t, int64_t>(context, "K", *given) : k_;
    math::TopKFunctor<Context>({.k = k})(context, frame[x_], frame[out_], frame[indices_]);
  }

 private:
  Input x_;
  OptionalInput k_tensor_;
  Output out_;
  Output indices_;
  int64_t k_;
  int axis_;
};

template <typename Context>
class TopKGradOp {
 public:
  TopKGradOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        indices_(op.In("Indices")),
        dout_(op.In("Out@GRAD")),
        dx_(op.Out("X@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::TopKGradFunctor<Context>()(context, frame[x_], frame[indices_], frame[dout_], frame[dx_]);
  }

 private:
  Input x_;
  Input indices_;
  Input dout_;
  Output dx_;
};

}  // namespace

void RegisterTopKOp(Registry& registry) {
  registry.Add<TopKOp>("top_k");
  registry.AddGradient<TopKGradOp>("top_k", {.keeps = {"Indices"}});
}

}  // namespace scull::operators
