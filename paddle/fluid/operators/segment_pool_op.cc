#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/segment_pooling.h"

namespace scull::operators {
namespace {

math::SegmentPoolOptions OptionsOf(const Attributes& attributes) {
  const auto name = attributes.Get<std::string>("pooltype", "SUM");
  if (name == "SUM") return {math::SequencePoolType::kSum};
  if (name == "MEAN") return {math::SequencePoolType::kAverage};
  if (name == "MAX") return {math::SequencePoolType::kMax};
  if (name == "MIN") return {math::SequencePoolType::kMin};
  Fail(ErrorCode::kInvalidArgument, "pooltype must be SUM, MEAN, MAX or MIN, got '{}'", name);
}

template <typename Context>
class SegmentPoolOp {
 public:
  SegmentPoolOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        ids_(op.In("SegmentIds")),
        out_(op.Out("Out")),
        pool_(OptionsOf(op.attributes())) {}

  void Run(const Context& context, const Frame& frame) const {
    pool_(context, frame[x_], frame[ids_], frame[out_]);
  }

 private:
  Input x_;
  Input ids_;
  Output out_;
  math::SegmentPoolFunctor<Context> pool_;
};

template <typename Context>
class SegmentPoolGradOp {
 public:
  SegmentPoolGradOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        ids_(op.In("SegmentIds")),
        out_(op.In("Out")),
        dout_(op.In("Out@GRAD")),
        dx_(op.Out("X@GRAD")),
        grad_(OptionsOf(op.attributes())) {}

  void Run(const Context& context, const Frame& frame) const {
    grad_(context, frame[x_], frame[ids_], frame[out_], frame[dout_], frame[dx_]);
  }

 private:
  Input x_;
  Input ids_;
  Input out_;
  Input dout_;
  Output dx_;
  math::SegmentPoolGradFunctor<Context> grad_;
};

}  // namespace

void RegisterSegmentPoolOp(Registry& registry) {
  registry.Add<SegmentPoolOp>("segment_pool");
  registry.AddGradient<SegmentPoolGradOp>("segment_pool", {.keeps = {"Out"}});
}

}  // namespace scull::operators
