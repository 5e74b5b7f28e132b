#include "paddle/fluid/operators/math/sequence_scale.h"

#include <algorithm>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/sequence_scale.h"
#include "paddle/fluid/operators/math/jit/vec_kernels.h"

namespace scull::math {
namespace {

// The rows at which the sequences of level 0 start.
detail::RowOffsets OutermostRows(const DeviceContext& context, const Lod& lod, Scratch& scratch) {
  if (lod.levels() == 1) return detail::RowOffsetsOf(context, lod, scratch);
  const std::span<int64_t> rows = scratch.TakeHost<int64_t>(std::ssize(lod[0]));
  std::copy(lod[0].begin(), lod[0].end(), rows.begin());
  for (int level = 1; level < lod.levels(); ++level) {
    for (int64_t& offset : rows) offset = lod[level][offset];
  }
  return {scratch.Upload(rows), std::ssize(rows) - 1, rows.back()};
}

}  // namespace

template <typename Context>
void SequenceScaleFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                               const Tensor& scales, Tensor* out) const {
  ArgumentCheck check(context, "sequence_scale");
  ArgumentCheck::Rules rules = detail::StepRules(x.rank(), x.lod());
  detail::RaggedInput(check, "x", x, rules).FloatOrHalf();
  check.Input("scales", scales).Type(x.dtype()).Numel(std::ssize(x.lod()[0]) - 1);
  rules.in_place = {&x};
  check.Output("out", out, x.dtype(), x.shape(), rules);
  if (out->numel() == 0) return;
  Scratch scratch(context);
  detail::ScaleSequences(context, OutermostRows(context, x.lod(), scratch), x, scales, out);
}

SCULL_INSTANTIATE_FUNCTOR(SequenceScaleFunctor);

void detail::ScaleSequences(const CpuContext& context, const RowOffsets& offsets, const Tensor& x,
                            const Tensor& scales, Tensor* out) {
  VisitFloat(x.dtype(), [&]<typename T>() {
    const auto scale = jit::Get<jit::VecKernels<T>>(context).scale;
    const T* const factors = scales.data<T>();
    const Matrix<const T> from = StepRows<T>(x);
    const Matrix<T> to = StepRows<T>(*out);
    const bool contiguous = x.contiguous() && out->contiguous();
    ParallelForSequenceRuns(context, offsets, 2 * to.columns,
                            [&](int64_t sequence, int64_t begin, int64_t end) {
                              const int64_t rows = contiguous ? end - begin : 1;
                              for (int64_t row = begin; row < end; row += rows) {
                                scale(factors[sequence], from[row], to[row], rows * to.columns);
                              }
                            });
  });
}

}  // namespace scull::math
