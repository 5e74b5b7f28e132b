#include "paddle/fluid/operators/math/sequence_softmax.h"

#include <algorithm>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/sequence_runs.h"
#include "paddle/fluid/operators/math/detail/sequence_softmax.h"
#include "paddle/fluid/operators/math/jit/softmax_kernels.h"

namespace scull::math {
namespace {

// A longer sequence is worth sharing among threads.
constexpr int64_t kLongestUnshared = 65536;

void CheckScores(ArgumentCheck& check, const char* name, const Tensor& scores) {
  detail::RaggedInput(check, name, scores, {})
      .FloatOrHalf()
      .Must(scores.numel() == scores.dim(0), "have one element in each row");
}

// Calls `body(first, length)` on each sequence that is not empty. Threads share out the elements,
// and take the sequences that start among theirs.
template <typename Body>
void ForEachSequence(const CpuContext& context, Offsets offsets, const Body& body) {
  constexpr int64_t kElementCost = 4;
  context.ParallelFor(offsets.back(), kElementCost, [&](int64_t begin, int64_t end) {
    for (auto at = std::lower_bound(offsets.begin(), offsets.end(), begin); *at < end; ++at) {
      if (at[1] > at[0]) body(at[0], at[1] - at[0]);
    }
  });
}

}  // namespace

template <typename Context>
void SequenceSoftmaxFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                                 Tensor* y) const {
  ArgumentCheck check(context, "sequence_softmax");
  CheckScores(check, "x", x);
  check.Output("y", y, x.dtype(), x.shape(), {.lod = x.lod(), .in_place = {&x}});
  if (x.numel() > 0) detail::SequenceSoftmax(context, x, y);
}

template <typename Context>
void SequenceSoftmaxGradFunctor<Context>::operator()(const Context& context, const Tensor& y,
                                                     const Tensor& dy, Tensor* dx) const {
  ArgumentCheck check(context, "sequence_softmax_grad");
  CheckScores(check, "y", y);
  check.Input("dy", dy).Like(y);
  check.Output("dx", dx, y.dtype(), y.shape(), {.lod = y.lod(), .in_place = {&y, &dy}});
  if (y.numel() > 0) detail::SequenceSoftmaxGrad(context, y, dy, dx);
}

SCULL_INSTANTIATE_FUNCTOR(SequenceSoftmaxFunctor);
SCULL_INSTANTIATE_FUNCTOR(SequenceSoftmaxGradFunctor);

void detail::SequenceSoftmax(const CpuContext& context, const Tensor& x, Tensor* y) {
  const Offsets offsets = x.lod().back();
  VisitFloat(x.dtype(), [&]<typename T>() {
    const auto& pass = jit::Get<jit::SoftmaxKernels<T>>(context).forward;
    const SoftmaxArrays<T> arrays{x.data<T>(), nullptr, y->data<T>()};
    ForEachSequence(context, offsets, [&](int64_t first, int64_t length) {
      if (length <= kLongestUnshared) pass.along_rows(/*log=*/false, arrays + first, 1, length);
    });
  });
  for (size_t i = 0; i + 1 < offsets.size(); ++i) {
    const int64_t length = offsets[i + 1] - offsets[i];
    if (length <= kLongestUnshared) continue;
    Tensor line = y->Slice(offsets[i], length);
    Softmax(context, {1, length, 1}, /*log=*/false, x.Slice(offsets[i], length), &line);
  }
}

void detail::SequenceSoftmaxGrad(const CpuContext& context, const Tensor& y, const Tensor& dy,
                                 Tensor* dx) {
  VisitFloat(y.dtype(), [&]<typename T>() {
    const auto& pass = jit::Get<jit::SoftmaxKernels<T>>(context).backward;
    const SoftmaxArrays<T> arrays{y.data<T>(), dy.data<T>(), dx->data<T>()};
    ForEachSequence(context, y.lod().back(), [&](int64_t first, int64_t length) {
      pass.along_rows(/*log=*/false, arrays + first, 1, length);
    });
  });
}

}  // namespace scull::math
