#include <limits>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/image_attributes.h"
#include "paddle/fluid/operators/math/unpooling.h"
#include "paddle/fluid/operators/shape_input.h"

namespace scull::operators {
namespace {

// An empty `fallback` makes the attribute mandatory.
Shape ReadPair(const OpBuilder& op, const char* name, const Shape& fallback) {
  const Shape pair = op.attributes().Has(name) ? ReadSizes(op, name) : fallback;
  const auto fits = [](int64_t n) { return n >= 0 && n <= std::numeric_limits<int32_t>::max(); };
  SCULL_ENFORCE(pair.rank() == 2 && fits(pair[0]) && fits(pair[1]),
                "the attribute {} must be two sizes, got {}", name, pair);
  return pair;
}

template <typename Context>
class UnpoolOp {
 public:
  UnpoolOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        indices_(op.In("Indices")),
        size_(op, "", "", "output_size"),
        out_(op.Out("Out")),
        kernel_(ReadPair(op, "ksize", {})),
        stride_(ReadPair(op, "strides", {1, 1})),
        padding_(ReadPair(op, "paddings", {0, 0})),
        layout_(ReadImageLayout(op)) {
    const auto type = op.attributes().Get<std::string>("unpooling_type", "max");
    SCULL_ENFORCE(type == "max", "the attribute unpooling_type must be max, got {}", type);
  }

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    SCULL_ENFORCE(x.rank() == 4, "X must have rank 4, got {}", x);
    Shape sides = size_.Get(context, frame);
    if (sides.rank() == 0 || sides == Shape{0, 0}) sides = {PooledFrom(x, 0), PooledFrom(x, 1)};
    math::UnpoolFunctor<Context>({layout_})(context, x, frame[indices_], sides, frame[out_]);
  }

 private:
  // The least side that pooling turns into x's.
  int64_t PooledFrom(const Tensor& x, int side) const {
    const int64_t pooled = x.dim((layout_ == math::ImageLayout::kNhwc ? 1 : 2) + side);
    SCULL_ENFORCE(pooled <= std::numeric_limits<int32_t>::max(), "X is too large: {}", x);
    return (pooled - 1) * stride_[side] - 2 * padding_[side] + kernel_[side];
  }

  Input x_;
  Input indices_;
  ShapeInput size_;
  Output out_;
  Shape kernel_;
  Shape stride_;
  Shape padding_;
  math::ImageLayout layout_;
};

template <typename Context>
class UnpoolGradOp {
 public:
  UnpoolGradOp(const Context& /*context*/, OpBuilder& op)
      : indices_(op.In("Indices")),
        dout_(op.In("Out@GRAD")),
        dx_(op.Out("X@GRAD")),
        unpool_grad_({ReadImageLayout(op)}) {}

  void Run(const Context& context, const Frame& frame) const {
    unpool_grad_(context, frame[indices_], frame[dout_], frame[dx_]);
  }

 private:
  Input indices_;
  Input dout_;
  Output dx_;
  math::UnpoolGradFunctor<Context> unpool_grad_;
};

}  // namespace

void RegisterUnpoolOp(Registry& registry) {
  registry.Add<UnpoolOp>("unpool");
  registry.AddGradient<UnpoolGradOp>("unpool");
}

}  // namespace scull::operators
