#include "paddle/fluid/operators/math/maxouting.h"

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/maxouting.h"
#include "paddle/fluid/operators/math/detail/parallel_runs.h"
#include "paddle/fluid/operators/math/jit/pooling_kernels.h"

namespace scull::math {
namespace {

struct Problem {
  detail::ChannelGroups groups;
  Shape out_shape;
};

Problem CheckInput(ArgumentCheck& check, const MaxOutOptions& options, const Tensor& x) {
  check.Input("x", x).FloatOrHalf().MinRank(2);
  const int axis = options.layout == ImageLayout::kNhwc ? x.rank() - 1 : 1;
  SCULL_ENFORCE(options.groups > 0 && x.dim(axis) % options.groups == 0,
                "maxout: groups must be a positive divisor of the {} channels, got {}", x.dim(axis),
                options.groups);
  Shape shape = x.shape();
  shape[axis] /= options.groups;
  return {{shape.Product(0, axis + 1), options.groups, shape.Product(axis + 1, x.rank())}, shape};
}

}  // namespace

template <typename Context>
void MaxOutFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                        Tensor* out) const {
  ArgumentCheck check(context, "maxout");
  const Problem problem = CheckInput(check, options_, x);
  check.Output("out", out, x.dtype(), problem.out_shape);
  if (out->numel() > 0) detail::MaxOut(context, problem.groups, x, out);
}

template <typename Context>
void MaxOutGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                            const Tensor& dout, Tensor* dx) const {
  ArgumentCheck check(context, "maxout_grad");
  const Problem problem = CheckInput(check, options_, x);
  check.Input("dout", dout).Type(x.dtype()).Dims(problem.out_shape);
  check.Output("dx", dx, x.dtype(), x.shape());
  if (dx->numel() > 0) detail::MaxOutGrad(context, problem.groups, x, dout, dx);
}

SCULL_INSTANTIATE_FUNCTOR(MaxOutFunctor);
SCULL_INSTANTIATE_FUNCTOR(MaxOutGradFunctor);

// A group is a pooling window along the channels.
void detail::MaxOut(const CpuContext& context, const ChannelGroups& groups, const Tensor& x,
                    Tensor* out) {
  VisitFloat(x.dtype(), [&]<typename T>() {
    const auto max = jit::Get<jit::PoolingKernels<T>>(context).max;
    const T* const from = x.data<T>();
    T* const to = out->data<T>();
    const int64_t pitch = groups.size * groups.inner;
    context.ParallelFor(groups.outer, pitch + groups.inner, [&](int64_t begin, int64_t end) {
      max({.x = from + begin * pitch,
           .row_step = pitch,
           .inner = {groups.size, groups.inner},
           .out = {to + begin * groups.inner, end - begin, groups.inner, groups.inner}});
    });
  });
}

void detail::MaxOutGrad(const CpuContext& context, const ChannelGroups& groups, const Tensor& x,
                        const Tensor& dout, Tensor* dx) {
  VisitFloat(x.dtype(), [&]<typename T>() {
    const T* const from = x.data<T>();
    const T* const gradients = dout.data<T>();
    T* const to = dx->data<T>();
    const auto route = [&](int64_t outer, int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t first = outer * groups.size * groups.inner + i;
        int64_t found = first;
        for (int64_t k = 0, at = first; k < groups.size; ++k, at += groups.inner) {
          // Arithmetic, because a branch here would mispredict.
          found += (at - found) * BeatsMaximum(from[at], from[found]);
          to[at] = 0;
        }
        to[found] = gradients[outer * groups.inner + i];
      }
    };
    ParallelForRuns(context, groups.outer, groups.inner, 4 * groups.size, route);
  });
}

}  // namespace scull::math
