#include "paddle/fluid/operators/math/ctc_align.h"

#include <numeric>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/ctc_align.h"

namespace scull::math {
namespace {

using detail::SequenceLayout;
using detail::WritableIndexArray;

// The sequences of the ids that `pass` keeps.
template <typename Context>
Lod CountKept(const Context& context, detail::CtcAlignPass pass, Scratch& scratch) {
  Tensor counts(scratch.allocator());
  counts.Resize(context, DataType::kInt64, {pass.from.count});
  pass.counts = WritableIndexArray::Of(&counts);
  detail::CtcAlign(context, pass);
  const std::span<const int64_t> lengths = HostValues<int64_t>(context, counts, scratch);
  const std::span<int64_t> offsets = scratch.TakeHost<int64_t>(pass.from.count + 1);
  offsets[0] = 0;
  std::partial_sum(lengths.begin(), lengths.end(), offsets.begin() + 1);
  return Lod(offsets, context.host_cache());
}

}  // namespace

template <typename Context>
void CtcAlignFunctor<Context>::operator()(const Context& context, const Tensor& ids,
                                          const Tensor* length, Tensor* out,
                                          Tensor* out_length) const {
  ArgumentCheck check(context, "ctc_align");
  const auto input = detail::IndexArrayInput(check, "ids", &ids);
  Scratch scratch(context);
  detail::CtcAlignPass pass{.blank = options_.blank,
                            .merge_repeated = options_.merge_repeated,
                            .padding_value = options_.padding_value,
                            .ids = detail::IndexArray::Of(ids)};
  if (length != nullptr) {
    input.Rank(2);
    detail::IndexArrayInput(check, "length", length).Numel(ids.dim(0));
    check.Output("out", out, ids.dtype(), ids.shape());
    check.OptionalOutput("out_length", out_length, ids.dtype(), {ids.dim(0), 1});
    pass.from = pass.to = SequenceLayout::Padded(*length, ids.dim(1));
    pass.counts = WritableIndexArray::Of(out_length);
  } else {
    input.LodLevels(1).Numel(ids.dim(0));
    SCULL_ENFORCE(out_length == nullptr, "ctc_align: out_length needs padded ids and their length");
    pass.from = SequenceLayout::Ragged(context, ids.lod(), scratch);
    const Lod lod = CountKept(context, pass, scratch);
    check.Output("out", out, ids.dtype(), {lod.back().back(), 1}, {.lod = lod});
    pass.to = SequenceLayout::Ragged(context, out->lod(), scratch);
  }
  pass.out = WritableIndexArray::Of(out);
  detail::CtcAlign(context, pass);
}

SCULL_INSTANTIATE_FUNCTOR(CtcAlignFunctor);

void detail::CtcAlign(const CpuContext& context, const CtcAlignPass& pass) {
  Scratch scratch(context);
  const Offsets offsets = PackedOffsets(pass.from, "ctc_align: length", scratch);
  const bool writes = pass.out.data != nullptr;
  const int64_t tasks = context.ThreadsFor(4 * offsets.back());
  ShareOutSequences(context, offsets, tasks, [&](int64_t i, int64_t /*task*/) {
    const int64_t first = pass.from.Row(i);
    const int64_t to = writes ? pass.to.Row(i) : 0;
    int64_t kept = 0;
    for (int64_t t = 0, steps = pass.from.Length(i); t < steps; ++t) {
      if (!pass.Keeps(first, t)) continue;
      if (writes) pass.out.Set(to + kept, pass.ids[first + t]);
      ++kept;
    }
    if (pass.counts.data != nullptr) pass.counts.Set(i, kept);
    for (int64_t t = kept, room = writes ? pass.to.Room(i) : 0; t < room; ++t) {
      pass.out.Set(to + t, pass.padding_value);
    }
  });
}

}  // namespace scull::math
