// Copies of X laid end to end along each axis. tile and its old form, expand, are told how many.
// expand_as and expand_as_v2 make as many as fill the shape of another tensor.
#include <algorithm>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/reduce.h"
#include "paddle/fluid/operators/math/strided_copy.h"
#include "paddle/fluid/operators/shape_input.h"
#include "paddle/fluid/operators/shape_rules.h"

namespace scull::operators {
namespace {

// The result as a view of X, in which the copies have axes of their own.
struct Tiling {
  Tiling(const Shape& tile, const Shape& counts) {
    const int rank = std::max(tile.rank(), counts.rank());
    const math::StridedView one = math::StridedView::Of(WithRank(tile, rank));
    shape = WithRank(counts, rank);
    for (int axis = 0; axis < rank; ++axis) {
      const int64_t count = shape[axis];
      SCULL_ENFORCE(count >= 0 && !__builtin_mul_overflow(count, one.shape[axis], &shape[axis]),
                    "cannot repeat {} by {}", tile, counts);
      if (count != 1) copy_axes = copy_axes.Append({view.shape.rank()});
      AddAxis(count, 0);
      AddAxis(one.shape[axis], one.strides[axis]);
    }
  }

  void AddAxis(int64_t size, int64_t stride) {
    if (size == 1) return;
    view.shape = view.shape.Append({size});
    view.strides = view.strides.Append({stride});
  }

  Shape shape;
  math::StridedView view;
  Shape copy_axes;
};

// How many copies each spelling asks for.
class Copies {
 public:
  explicit Copies(OpBuilder& op)
      : fills_(op.type().starts_with("expand_as")),
        only_ones_(op.type().starts_with("expand_as_v2")),
        target_(op.OptionalIn(only_ones_ ? "Y" : "target_tensor")),
        numbers_(Numbers(op)) {}

  Tiling Of(const DeviceContext& context, const Frame& frame, const Tensor& x) const {
    const Tensor* const target = frame[target_];
    const Shape given = target != nullptr ? target->shape() : numbers_.Get(context, frame);
    if (!fills_) return {x.shape(), given};
    SCULL_ENFORCE(given.rank() >= x.rank(), "cannot expand {} to {}", x, given);
    Shape counts = WithRank(x.shape(), given.rank());
    for (int axis = 0; axis < given.rank(); ++axis) {
      const int64_t size = counts[axis];
      const bool divides = size == 1 || (!only_ones_ && size > 0 && given[axis] % size == 0);
      SCULL_ENFORCE(size == given[axis] || divides, "cannot expand {} to {}", x, given);
      counts[axis] = size == given[axis] ? 1 : given[axis] / size;
    }
    return {x.shape(), counts};
  }

 private:
  ShapeInput Numbers(OpBuilder& op) const {
    if (op.type().starts_with("tile")) {
      return {op, "repeat_times_tensor", "RepeatTimes", "repeat_times"};
    }
    return {op, "expand_times_tensor", "ExpandTimes", fills_ ? "target_shape" : "expand_times"};
  }

  bool fills_;
  bool only_ones_;
  OptionalInput target_;
  ShapeInput numbers_;
};

template <typename Context>
class TileOp {
 public:
  TileOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), copies_(op), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    const Tiling tiling = copies_.Of(context, frame, x);
    Tensor* const out = frame[out_];
    math::StridedCopyFunctor<Context>{tiling.view}(context, x, out);
    *out = out->Reshape(tiling.shape);
    if (x.rank() > 0 && out->rank() == x.rank() && out->dim(0) == x.dim(0)) out->set_lod(x.lod());
  }

 private:
  Input x_;
  Copies copies_;
  Output out_;
};

template <typename Context>
class TileGradOp {
 public:
  TileGradOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), copies_(op), dout_(op.In("Out@GRAD")), dx_(op.Out("X@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    const Tiling tiling = copies_.Of(context, frame, x);
    const Tensor dout = frame[dout_].Reshape(tiling.view.shape);
    Tensor* const dx = frame[dx_];
    const bool sums = tiling.copy_axes.rank() > 0;
    if (sums) math::ReduceFunctor<Context>({.axes = tiling.copy_axes})(context, dout, dx);
    *dx = (sums ? *dx : dout).Reshape(x.shape()).WithLod(x.lod());
  }

 private:
  Input x_;
  Copies copies_;
  Input dout_;
  Output dx_;
};

}  // namespace

void RegisterTileOp(Registry& registry) {
  for (const char* type : {"tile", "expand", "expand_as", "expand_as_v2"}) {
    registry.Add<TileOp>(type);
    registry.AddGradient<TileGradOp>(type);
  }
}

}  // namespace scull::operators
