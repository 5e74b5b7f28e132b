// pool2d and pool3d, and max_pool2d_with_index and max_pool3d_with_index.
#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/image_attributes.h"
#include "paddle/fluid/operators/pool_attributes.h"
#include "paddle/fluid/operators/shape_input.h"

namespace scull::operators {
namespace {

using math::PoolOptions;
using math::PoolWindows;

bool HasMask(const OpBuilder& op) { return op.type().starts_with("max_"); }

// `paddings` has one value for each side, or a pair for each.
void ReadPaddings(const OpBuilder& op, int sides, PoolOptions& options) {
  const Shape paddings = ReadSizes(op, "paddings");
  if (paddings.rank() != 2 * sides) {
    options.padding_before = options.padding_after = paddings;
    return;
  }
  for (int axis = 0; axis < sides; ++axis) {
    options.padding_before = options.padding_before.Append({paddings[2 * axis]});
    options.padding_after = options.padding_after.Append({paddings[2 * axis + 1]});
  }
}

// What the operators and their gradients read.
class Pooling {
 public:
  explicit Pooling(OpBuilder& op)
      : x(op.In("X")),
        kernel_(op, "", "", "ksize"),
        sides_(op.type().find("3d") != std::string::npos ? 3 : 2) {
    const Attributes& attributes = op.attributes();
    options_ = {.reduction = HasMask(op) ? math::WindowReduction::kMax : ReadPoolingType(op),
                .stride = ReadSizes(op, "strides"),
                .ceil_mode = attributes.Get("ceil_mode", false),
                .count_padding = !attributes.Get("exclusive", true),
                .layout = ReadImageLayout(op)};
    const auto algorithm = attributes.Get<std::string>("padding_algorithm", "EXPLICIT");
    SCULL_ENFORCE(algorithm == "EXPLICIT" || algorithm == "SAME" || algorithm == "VALID",
                  "the attribute padding_algorithm must be EXPLICIT, SAME or VALID, got {}",
                  algorithm);
    if (algorithm == "EXPLICIT") ReadPaddings(op, sides_, options_);
    if (algorithm == "SAME") options_.windows = PoolWindows::kSame;
    if (attributes.Get("adaptive", false)) options_.windows = PoolWindows::kAdaptive;
    if (attributes.Get("global_pooling", false)) options_.windows = PoolWindows::kGlobal;
  }

  PoolOptions Options(const DeviceContext& context, const Frame& frame) const {
    SCULL_ENFORCE(frame[x].rank() == sides_ + 2, "X must have rank {}, got {}", sides_ + 2,
                  frame[x]);
    PoolOptions options = options_;
    options.kernel = kernel_.Get(context, frame);
    return options;
  }

  Input x;

 private:
  ShapeInput kernel_;
  int sides_;
  PoolOptions options_;
};

template <typename Context>
class PoolOp {
 public:
  PoolOp(const Context& /*context*/, OpBuilder& op)
      : pooling_(op), out_(op.Out("Out")), mask_(op.OptionalOut("Mask")) {}

  void Run(const Context& context, const Frame& frame) const {
    const math::PoolFunctor<Context> pool(pooling_.Options(context, frame));
    pool(context, frame[pooling_.x], frame[out_], frame[mask_]);
  }

 private:
  Pooling pooling_;
  Output out_;
  OptionalOutput mask_;
};

template <typename Context>
class PoolGradOp {
 public:
  PoolGradOp(const Context& /*context*/, OpBuilder& op)
      : pooling_(op),
        mask_(op.OptionalIn("Mask")),
        dout_(op.In("Out@GRAD")),
        dx_(op.Out("X@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    const math::PoolGradFunctor<Context> pool_grad(pooling_.Options(context, frame));
    pool_grad(context, frame[pooling_.x], frame[mask_], frame[dout_], frame[dx_]);
  }

 private:
  Pooling pooling_;
  OptionalInput mask_;
  Input dout_;
  Output dx_;
};

}  // namespace

void RegisterPoolOp(Registry& registry) {
  for (const char* type : {"pool2d", "pool3d"}) {
    registry.Add<PoolOp>(type);
    registry.AddGradient<PoolGradOp>(type);
  }
  for (const char* type : {"max_pool2d_with_index", "max_pool3d_with_index"}) {
    registry.Add<PoolOp>(type);
    registry.AddGradient<PoolGradOp>(type, {.keeps = {"Mask"}});
  }
}

}  // namespace scull::operators
