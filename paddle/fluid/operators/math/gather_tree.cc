#include "paddle/fluid/operators/math/gather_tree.h"

#include <numeric>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/gather_tree.h"

namespace scull::math {
namespace {

// All paths of a range go back one step together, so that memory is walked along its rows.
template <typename T>
void TraceOnCpu(const CpuContext& context, const Shape& shape, const T* ids, const T* parents,
                T* out) {
  const int64_t steps = shape[0];
  const int64_t sources = shape[1];
  const int64_t beams = shape[2];
  Scratch scratch(context);
  T* const paths = scratch.Take<T>(sources * beams);
  context.ParallelFor(sources, 4 * steps * beams, [=](int64_t begin, int64_t end) {
    for (int64_t b = begin; b < end; ++b) {
      std::iota(paths + b * beams, paths + (b + 1) * beams, T{0});
    }
    for (int64_t t = steps - 1; t >= 0; --t) {
      for (int64_t b = begin; b < end; ++b) {
        const int64_t first = (t * sources + b) * beams;
        T* const path = paths + b * beams;
        for (int64_t j = 0; j < beams; ++j) {
          const int64_t beam = path[j];
          SCULL_ENFORCE(beam >= 0 && beam < beams, detail::kBadParentMessage, int64_t{beam}, t + 1,
                        beams);
          out[first + j] = ids[first + beam];
          path[j] = parents[first + beam];
        }
      }
    }
  });
}

}  // namespace

template <typename Context>
void GatherTreeFunctor<Context>::operator()(const Context& context, const Tensor& ids,
                                            const Tensor& parents, Tensor* out) const {
  ArgumentCheck check(context, "gather_tree");
  check.Input("ids", ids).Types({DataType::kInt32, DataType::kInt64}).Rank(3);
  check.Input("parents", parents).Like(ids);
  check.Output("out", out, ids.dtype(), ids.shape());
  if (ids.numel() > 0) detail::TraceBeams(context, ids, parents, out);
}

SCULL_INSTANTIATE_FUNCTOR(GatherTreeFunctor);

void detail::TraceBeams(const CpuContext& context, const Tensor& ids, const Tensor& parents,
                        Tensor* out) {
  VisitType<int32_t, int64_t>(ids.dtype(), [&]<typename T>() {
    TraceOnCpu(context, ids.shape(), ids.data<T>(), parents.data<T>(), out->data<T>());
  });
}

}  // namespace scull::math
