// slice and expand_v2: each is a strided view of its input, copied unless it is contiguous.
#include <algorithm>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/reduce.h"
#include "paddle/fluid/operators/math/strided_copy.h"
#include "paddle/fluid/operators/shape_input.h"
#include "paddle/fluid/operators/shape_rules.h"

namespace scull::operators {
namespace {

using math::StridedView;

class SliceBounds {
 public:
  explicit SliceBounds(OpBuilder& op)
      : axes_(op.attributes().Get<std::vector<int64_t>>("axes")),
        starts_(op, "StartsTensorList", "StartsTensor", "starts"),
        ends_(op, "EndsTensorList", "EndsTensor", "ends"),
        decreased_(op.attributes().Get<std::vector<int64_t>>("decrease_axis", {})),
        scalar_(ScalarShape(op)) {}

  // Bounds are as in Python: a negative one counts from the end, and both are clamped.
  StridedView ViewOf(const DeviceContext& context, const Frame& frame, const Tensor& x) const {
    const Shape starts = starts_.Get(context, frame);
    const Shape ends = ends_.Get(context, frame);
    SCULL_ENFORCE(starts.rank() == axes_.rank() && ends.rank() == axes_.rank(),
                  "each of the axes {} needs a start and an end, got {} and {}", axes_, starts,
                  ends);
    AxisSet dropped;
    for (const int64_t axis : decreased_) dropped.set(AxisAmong(axis, x.rank()));

    StridedView view = StridedView::Of(x.shape());
    AxisSet seen;
    for (int i = 0; i < axes_.rank(); ++i) {
      const int axis = AxisAmong(axes_[i], x.rank());
      SCULL_ENFORCE(!seen[axis], "{} names axis {} twice", axes_, axis);
      seen.set(axis);
      const int64_t size = x.dim(axis);
      const auto clamp = [&](int64_t bound) {
        return std::clamp<int64_t>(bound < 0 ? bound + size : bound, 0, size);
      };
      // x[i] is saved as x[i : i + 1], also where i turns out to be -1.
      const bool takes_last = dropped[axis] && starts[i] == -1 && ends[i] == 0;
      view.shape[axis] =
          std::max<int64_t>((takes_last ? size : clamp(ends[i])) - clamp(starts[i]), 0);
      // Starts past the end could add up to an overflow.
      if (view.shape[axis] > 0) view.offset += clamp(starts[i]) * view.strides[axis];
    }
    for (int axis = 0; axis < x.rank(); ++axis) {
      SCULL_ENFORCE(!dropped[axis] || view.shape[axis] == 1,
                    "cannot drop axis {} of a slice of shape {}", axis, view.shape);
    }
    if (dropped.none()) return view;
    view.shape = WithoutAxes(view.shape, dropped);
    view.strides = WithoutAxes(view.strides, dropped);
    if (view.shape.rank() == 0) view.shape = view.strides = scalar_;
    return view;
  }

  bool KeepsRows(const Tensor& x) const {
    const auto is_first = [&](int64_t axis) { return axis == 0 || axis == -x.rank(); };
    return std::none_of(axes_.begin(), axes_.end(), is_first) &&
           std::none_of(decreased_.begin(), decreased_.end(), is_first);
  }

 private:
  Shape axes_;
  ShapeInput starts_;
  ShapeInput ends_;
  Shape decreased_;
  Shape scalar_;
};

template <typename Context>
class SliceOp {
 public:
  SliceOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("Input")), bounds_(op), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    const StridedView view = bounds_.ViewOf(context, frame, x);
    if (view.shape.numel() > 0 && view.contiguous()) {
      *frame[out_] = RunOf(x, view.offset, view.shape);
    } else {
      math::StridedCopyFunctor<Context>{view}(context, x, frame[out_]);
    }
    if (bounds_.KeepsRows(x)) frame[out_]->set_lod(x.lod());
  }

 private:
  Input x_;
  SliceBounds bounds_;
  Output out_;
};

template <typename Context>
class SliceGradOp {
 public:
  SliceGradOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("Input")), bounds_(op), dout_(op.In("Out@GRAD")), dx_(op.Out("Input@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    const math::StridedCopyGradFunctor<Context> gradient(bounds_.ViewOf(context, frame, frame[x_]));
    gradient(context, frame[x_], frame[dout_], frame[dx_]);
  }

 private:
  Input x_;
  SliceBounds bounds_;
  Input dout_;
  Output dx_;
};

// x's shape, with leading 1s up to the rank of what it expands to.
Shape AlignedWith(const Shape& expanded, const Tensor& x) {
  SCULL_ENFORCE(expanded.rank() >= x.rank(), "cannot expand {} to {}", x, expanded);
  return WithRank(x.shape(), expanded.rank());
}

// Repeats along the axes of size 1. A size of -1 keeps one of x's own axes as it is.
template <typename Context>
class ExpandOp {
 public:
  ExpandOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), shape_(op, "expand_shapes_tensor", "Shape"), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    const Shape wanted = shape_.Get(context, frame);
    const Shape aligned = AlignedWith(wanted, x);
    StridedView view = StridedView::Of(aligned);
    for (int axis = 0; axis < wanted.rank(); ++axis) {
      const bool is_own = axis >= wanted.rank() - x.rank();
      if (wanted[axis] == aligned[axis] || (wanted[axis] == -1 && is_own)) continue;
      SCULL_ENFORCE(aligned[axis] == 1 && wanted[axis] >= 0, "cannot expand {} to {}", x, wanted);
      view.shape[axis] = wanted[axis];
      view.strides[axis] = 0;
    }
    Tensor* const out = frame[out_];
    if (view.shape == aligned) {
      *out = x.Reshape(aligned);
    } else {
      math::StridedCopyFunctor<Context>{view}(context, x, out);
      if (out->rank() == x.rank() && out->dim(0) == x.dim(0)) out->set_lod(x.lod());
    }
  }

 private:
  Input x_;
  ShapeInput shape_;
  Output out_;
};

template <typename Context>
class ExpandGradOp {
 public:
  ExpandGradOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), dout_(op.In("Out@GRAD")), dx_(op.Out("X@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    const Tensor& dout = frame[dout_];
    const Shape aligned = AlignedWith(dout.shape(), x);
    Shape repeated;
    for (int axis = 0; axis < dout.rank(); ++axis) {
      if (aligned[axis] != dout.dim(axis)) repeated = repeated.Append({axis});
    }
    Tensor* const dx = frame[dx_];
    if (repeated.rank() > 0) math::ReduceFunctor<Context>({.axes = repeated})(context, dout, dx);
    *dx = (repeated.rank() > 0 ? *dx : dout).Reshape(x.shape()).WithLod(x.lod());
  }

 private:
  Input x_;
  Input dout_;
  Output dx_;
};

}  // namespace

void RegisterSliceOp(Registry& registry) {
  registry.Add<SliceOp>("slice");
  registry.AddGradient<SliceGradOp>("slice", {.of = {"Input"}});
  registry.Add<ExpandOp>("expand_v2");
  registry.AddGradient<ExpandGradOp>("expand_v2");
}

}  // namespace scull::operators
