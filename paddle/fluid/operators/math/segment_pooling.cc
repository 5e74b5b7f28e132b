#include "paddle/fluid/operators/math/segment_pooling.h"

#include <algorithm>
#include <limits>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/segment_pooling.h"
#include "paddle/fluid/operators/math/detail/sequence_pooling.h"
#include "paddle/fluid/operators/math/detail/shapes.h"

namespace scull::math {
namespace {

using detail::StepRules;

void CheckInputs(ArgumentCheck& check, const Tensor& x, const Tensor& ids) {
  check.Input("x", x, StepRules(x.rank())).FloatOrHalf().MinRank(1);
  check.Input("ids", ids).Types({DataType::kInt32, DataType::kInt64}).Numel(x.dim(0));
}

int64_t CountSegments(const DeviceContext& context, const Tensor& ids, Scratch& scratch) {
  const int64_t count = ids.numel();
  if (count == 0) return 0;
  int64_t last = 0;
  VisitType<int32_t, int64_t>(ids.dtype(), [&]<typename Id>() {
    last = HostValues<Id>(context, ids.Reshape({count}).Slice(count - 1, 1), scratch)[0];
  });
  SCULL_ENFORCE(last >= 0 && last < std::numeric_limits<int64_t>::max() - 1,
                "segment_pooling: ids must be sorted and number the output's rows, but end at {}",
                last);
  return last + 1;
}

template <typename Context>
detail::Pooling PoolingOf(const Context& context, SequencePoolType type, const Tensor& ids,
                          int64_t segments, Scratch& scratch) {
  auto* const offsets = scratch.Take<int64_t>(segments + 1);
  detail::FindSegments(context, ids, segments, offsets);
  return {type, /*pad_value=*/0, {offsets, segments, ids.numel()}, /*longest=*/ids.numel()};
}

}  // namespace

template <typename Context>
void SegmentPoolFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                             const Tensor& ids, Tensor* out) const {
  ArgumentCheck check(context, "segment_pooling");
  CheckInputs(check, x, ids);
  Scratch scratch(context);
  const int64_t segments = CountSegments(context, ids, scratch);
  check.Output("out", out, x.dtype(), detail::WithRows(x.shape(), segments), StepRules(x.rank()));
  if (out->numel() == 0) return;
  detail::PoolSequences(context, PoolingOf(context, options_.type, ids, segments, scratch), x, out,
                        /*index=*/nullptr);
}

template <typename Context>
void SegmentPoolGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                                 const Tensor& ids, const Tensor& out,
                                                 const Tensor& dout, Tensor* dx) const {
  ArgumentCheck check(context, "segment_pooling_grad");
  CheckInputs(check, x, ids);
  check.Input("out", out, StepRules(x.rank()))
      .Type(x.dtype())
      .Dims(detail::WithRows(x.shape(), -1))
      .Must(out.dim(0) > 0 || x.dim(0) == 0, "have a row for each segment");
  check.Input("dout", dout, StepRules(x.rank())).Like(out);
  check.Output("dx", dx, x.dtype(), x.shape(), StepRules(x.rank(), x.lod()));
  if (dx->numel() == 0) return;
  Scratch scratch(context);
  detail::UnpoolSequences(
      context, PoolingOf(context, options_.type, ids, out.dim(0), scratch),
      IsExtreme(options_.type) ? detail::Winners{.x = &x, .out = &out} : detail::Winners(), dout,
      dx);
}

SCULL_INSTANTIATE_FUNCTOR(SegmentPoolFunctor);
SCULL_INSTANTIATE_FUNCTOR(SegmentPoolGradFunctor);

// Each row overwrites its segment's end. That takes no branch, where a search for the ends would
// mispredict one in every segment.
void detail::FindSegments(const CpuContext& /*context*/, const Tensor& ids, int64_t segments,
                          int64_t* offsets) {
  std::fill_n(offsets, segments + 1, 0);
  VisitType<int32_t, int64_t>(ids.dtype(), [=, &ids]<typename Id>() {
    int64_t previous = 0;
    int64_t row = 0;
    const int64_t last = segments - 1;
    for (const int64_t id : ids.values<Id>()) {
      SCULL_ENFORCE(id >= previous && id <= last, kBadSegmentMessage, +id, +row, +last);
      offsets[id + 1] = ++row;
      previous = id;
    }
  });
  for (int64_t i = 1; i <= segments; ++i) offsets[i] = std::max(offsets[i], offsets[i - 1]);
}

}  // namespace scull::math
