// Both directions are cell_copy, which has the kernels for each device.
#include "paddle/fluid/operators/math/strided_copy.h"

#include <cstdlib>

#include "paddle/fluid/operators/math/detail/cell_copy.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/math_function.h"

namespace scull::math {
namespace {

// The view's shape is one that a tensor can have.
void CheckWithin(const char* functor, const StridedView& view, const Tensor& x) {
  SCULL_ENFORCE(view.strides.rank() == view.shape.rank(),
                "{}: the view {} needs a stride for each axis, got {}", functor, view.shape,
                view.strides);
  if (view.shape.numel() == 0) return;
  int64_t first = view.offset;
  int64_t last = view.offset;
  bool overflows = false;
  for (int axis = 0; axis < view.shape.rank(); ++axis) {
    int64_t reach = 0;
    overflows |= __builtin_mul_overflow(view.shape[axis] - 1, view.strides[axis], &reach);
    int64_t& end = reach < 0 ? first : last;
    overflows |= __builtin_add_overflow(end, reach, &end);
  }
  SCULL_ENFORCE(!overflows && first >= 0 && last < x.numel(),
                "{}: the view {} with strides {} and offset {} leaves {}", functor, view.shape,
                view.strides, view.offset, x);
}

// For a view that is within some tensor and not empty.
bool SelectsEachOnce(const StridedView& view) {
  for (int axis = 0; axis < view.shape.rank(); ++axis) {
    if (view.shape[axis] == 1) continue;
    const int64_t step = std::abs(view.strides[axis]);
    int64_t reach = 0;
    for (int other = 0; other < view.shape.rank(); ++other) {
      if (other == axis || view.shape[other] == 1) continue;
      const int64_t other_step = std::abs(view.strides[other]);
      if (other_step <= step) reach += (view.shape[other] - 1) * other_step;
    }
    if (step <= reach) return false;
  }
  return true;
}

// The views have one shape, which is not empty.
template <typename Context>
void Copy(const Context& context, const Tensor& source, const StridedView& from, Tensor* target,
          const StridedView& to) {
  const int64_t size = SizeOf(source.dtype());
  detail::CellCopy plan = {.cell_bytes = size};
  for (int axis = from.shape.rank() - 1; axis >= 0; --axis) {
    if (from.shape[axis] == 1) continue;
    const int64_t from_stride = from.strides[axis] * size;
    const int64_t to_stride = to.strides[axis] * size;
    if (plan.loops.rank == 0 && from_stride == plan.cell_bytes && to_stride == plan.cell_bytes) {
      plan.cell_bytes *= from.shape[axis];
    } else {
      plan.loops.Wrap(from.shape[axis], {from_stride, to_stride});
    }
  }
  detail::CopyCells(context, plan, source.raw_data() + from.offset * size,
                    target->raw_data() + to.offset * size);
}

}  // namespace

StridedView StridedView::Of(const Shape& shape) {
  StridedView view = {shape, shape};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    view.strides[axis] = shape.Product(axis + 1, shape.rank());
  }
  return view;
}

bool StridedView::contiguous() const {
  const Shape packed = Of(shape).strides;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != 1 && strides[axis] != packed[axis]) return false;
  }
  return true;
}

template <typename Context>
void StridedCopyFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                             Tensor* y) const {
  ArgumentCheck check(context, "strided_copy");
  check.Input("x", x);
  check.Output("y", y, x.dtype(), view_.shape);
  CheckWithin("strided_copy", view_, x);
  if (y->numel() > 0) Copy(context, x, view_, y, StridedView::Of(view_.shape));
}

template <typename Context>
void StridedCopyGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                                 const Tensor& dy, Tensor* dx) const {
  ArgumentCheck check(context, "strided_copy_grad");
  check.Input("dy", dy).Type(x.dtype()).Must(dy.shape() == view_.shape, "have the view's shape");
  CheckWithin("strided_copy_grad", view_, x);
  SCULL_ENFORCE(dy.numel() == 0 || SelectsEachOnce(view_),
                "strided_copy_grad: the view {} with strides {} may select an element twice",
                view_.shape, view_.strides);
  check.Output("dx", dx, x.dtype(), x.shape(), {.lod = x.lod()});
  if (dy.numel() < dx->numel()) SetConstantFunctor<Context>{int64_t{0}}(context, dx);
  if (dy.numel() > 0) Copy(context, dy, StridedView::Of(view_.shape), dx, view_);
}

SCULL_INSTANTIATE_FUNCTOR(StridedCopyFunctor);
SCULL_INSTANTIATE_FUNCTOR(StridedCopyGradFunctor);

}  // namespace scull::math
