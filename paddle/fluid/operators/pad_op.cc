// pad, pad2d and pad3d. Each lists a pair of paddings for an axis: pad for all of them, pad2d for
// the height and width, and pad3d for the width, height and depth, in that order.
#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/image_attributes.h"
#include "paddle/fluid/operators/math/padding.h"
#include "paddle/fluid/operators/shape_input.h"

namespace scull::operators {
namespace {

using math::PadMode;

PadMode ReadMode(const OpBuilder& op) {
  const auto mode = op.attributes().Get<std::string>("mode", "constant");
  if (mode == "reflect") return PadMode::kReflect;
  if (mode == "edge" || mode == "replicate") return PadMode::kEdge;
  if (mode == "circular") return PadMode::kCircular;
  SCULL_ENFORCE(mode == "constant",
                "the attribute mode must be constant, reflect, edge, replicate or circular, got {}",
                mode);
  return PadMode::kConstant;
}

// What the operators and their gradients read.
class Padding {
 public:
  explicit Padding(OpBuilder& op)
      : x(op.In("X")),
        sides_(op.type().starts_with("pad3d")   ? 3
               : op.type().starts_with("pad2d") ? 2
                                                : 0),
        paddings_(op, "", "Paddings", "paddings"),
        first_side_(ReadImageLayout(op) == math::ImageLayout::kNhwc ? 1 : 2),
        mode_(ReadMode(op)),
        value_(op.attributes().Get(sides_ == 3 ? "value" : "pad_value", 0.0)) {}

  math::PadOptions Options(const DeviceContext& context, const Frame& frame) const {
    const int rank = frame[x].rank();
    SCULL_ENFORCE(sides_ == 0 || rank == sides_ + 2, "X must have rank {}, got {}", sides_ + 2,
                  frame[x]);
    Scratch scratch(context);
    const std::span<const int64_t> paddings = paddings_.Get(context, frame, scratch);
    const int64_t pairs = sides_ > 0 ? sides_ : rank;
    SCULL_ENFORCE(std::ssize(paddings) == 2 * pairs, "paddings must have {} values, got {}",
                  2 * pairs, paddings.size());
    Shape zeros = frame[x].shape();
    for (int axis = 0; axis < rank; ++axis) zeros[axis] = 0;
    math::PadOptions options = {zeros, zeros, mode_, value_};
    for (int64_t pair = 0; pair < pairs; ++pair) {
      const int axis = AxisOf(static_cast<int>(pair));
      options.before[axis] = paddings[2 * pair];
      options.after[axis] = paddings[2 * pair + 1];
    }
    return options;
  }

  Input x;

 private:
  int AxisOf(int pair) const {
    if (sides_ == 0) return pair;
    return first_side_ + (sides_ == 3 ? 2 - pair : pair);
  }

  int sides_;  // 0 for pad
  ShapeInput paddings_;
  int first_side_;
  PadMode mode_;
  double value_;
};

template <typename Context>
class PadOp {
 public:
  PadOp(const Context& /*context*/, OpBuilder& op) : padding_(op), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    const math::PadFunctor<Context> pad(padding_.Options(context, frame));
    pad(context, frame[padding_.x], frame[out_]);
  }

 private:
  Padding padding_;
  Output out_;
};

template <typename Context>
class PadGradOp {
 public:
  PadGradOp(const Context& /*context*/, OpBuilder& op)
      : padding_(op), dout_(op.In("Out@GRAD")), dx_(op.Out("X@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    const math::PadGradFunctor<Context> pad_grad(padding_.Options(context, frame));
    pad_grad(context, frame[dout_], frame[dx_]);
  }

 private:
  Padding padding_;
  Input dout_;
  Output dx_;
};

}  // namespace

void RegisterPadOp(Registry& registry) {
  for (const char* type : {"pad", "pad2d", "pad3d"}) {
    registry.Add<PadOp>(type);
    registry.AddGradient<PadGradOp>(type);
  }
}

}  // namespace scull::operators
