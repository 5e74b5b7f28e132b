// spp: spatial pyramid pooling. Level l pools into 2^l by 2^l bins, and an image's row of the
// output holds its levels one after another.
#include "paddle/fluid/framework/argument_check.h"
#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/detail/axis_sum.h"
#include "paddle/fluid/operators/pool_attributes.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::operators {
namespace {

// The next level would have more bins than a plane may have pixels.
constexpr int kMostLevels = 16;

struct Pyramid {
  explicit Pyramid(OpBuilder& op)
      : x(op.In("X")),
        levels(op.attributes().Get<int>("pyramid_height")),
        reduction(ReadPoolingType(op)) {
    SCULL_ENFORCE(levels >= 1 && levels <= kMostLevels,
                  "the attribute pyramid_height must be from 1 to {}, got {}", kMostLevels, levels);
  }

  const Tensor& Images(const Frame& frame) const {
    SCULL_ENFORCE(frame[x].rank() == 4, "X must have rank 4, got {}", frame[x]);
    return frame[x];
  }

  // Bins of one size tile the image and an even margin, whose odd pixel comes first.
  math::PoolOptions Level(const Tensor& images, int level) const {
    math::PoolOptions options = {.reduction = reduction};
    const int64_t bins = int64_t{1} << level;
    for (const int64_t side : {images.dim(2), images.dim(3)}) {
      const int64_t kernel = CeilDiv(side, bins);
      const int64_t margin = kernel * bins - side;
      options.kernel = options.kernel.Append({kernel});
      options.padding_before = options.padding_before.Append({margin - margin / 2});
      options.padding_after = options.padding_after.Append({margin / 2});
    }
    options.stride = options.kernel;
    return options;
  }

  // The column of the output at which a level starts.
  static int64_t Start(const Tensor& images, int level) {
    int64_t start = 0;
    SCULL_ENFORCE(
        !__builtin_mul_overflow(images.dim(1), ((int64_t{1} << 2 * level) - 1) / 3, &start),
        "X has too many channels: {}", images);
    return start;
  }

  Input x;
  int levels;
  math::WindowReduction reduction;
};

template <typename Context>
class SppOp {
 public:
  SppOp(const Context& /*context*/, OpBuilder& op) : pyramid_(op), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = pyramid_.Images(frame);
    frame[out_]->Resize(context, x.dtype(), {x.dim(0), Pyramid::Start(x, pyramid_.levels)});
    Scratch scratch(context);
    Tensor bins(scratch.allocator());
    for (int level = 0; level < pyramid_.levels; ++level) {
      math::PoolFunctor<Context>(pyramid_.Level(x, level))(context, x, &bins);
      Tensor part = frame[out_]->Columns(Pyramid::Start(x, level), bins.shape().Product(1, 4));
      bins.Reshape(part.shape()).CopyTo(context, context.place(), &part);
    }
  }

 private:
  Pyramid pyramid_;
  Output out_;
};

template <typename Context>
class SppGradOp {
 public:
  SppGradOp(const Context& /*context*/, OpBuilder& op)
      : pyramid_(op), dout_(op.In("Out@GRAD")), dx_(op.Out("X@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = pyramid_.Images(frame);
    ArgumentCheck(context, "spp_grad")
        .Input("Out@GRAD", frame[dout_], {.strided = true})
        .Dims({x.dim(0), Pyramid::Start(x, pyramid_.levels)});
    Scratch scratch(context);
    Tensor dbins(scratch.allocator());
    Tensor terms(scratch.allocator());
    terms.Resize(context, x.dtype(), {pyramid_.levels, x.numel()});
    for (int level = 0; level < pyramid_.levels; ++level) {
      const int64_t bins = int64_t{1} << level;
      frame[dout_]
          .Columns(Pyramid::Start(x, level), x.dim(1) * bins * bins)
          .CopyTo(context, context.place(), &dbins);
      Tensor term = terms.Slice(level, 1).Reshape(x.shape());
      math::PoolGradFunctor<Context>(pyramid_.Level(x, level))(
          context, x, nullptr, dbins.Reshape({x.dim(0), x.dim(1), bins, bins}), &term);
    }
    frame[dx_]->Resize(context, x.dtype(), x.shape());
    math::detail::SumAxis(context, {.count = pyramid_.levels, .inner = x.numel()}, terms,
                          frame[dx_]);
  }

 private:
  Pyramid pyramid_;
  Input dout_;
  Output dx_;
};

}  // namespace

void RegisterSppOp(Registry& registry) {
  registry.Add<SppOp>("spp");
  registry.AddGradient<SppGradOp>("spp");
}

}  // namespace scull::operators
