#include "paddle/fluid/operators/math/ctc_align.h"

#include <algorithm>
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

// Counts what one sequence keeps, and writes it if there is room. Which ids are kept cannot be
// predicted, so each is written, and overwritten if it was not.
template <typename T>
int64_t Keep(const detail::CtcAlignPass& pass, const T* ids, int64_t steps, T* out, int64_t room) {
  int64_t kept = 0;
  int64_t previous = pass.blank;
  for (int64_t t = 0; t < steps; ++t) {
    if (kept < room) out[kept] = ids[t];
    kept += pass.Keeps(previous, ids[t]);
    previous = ids[t];
  }
  if (kept < room) std::fill(out + kept, out + room, static_cast<T>(pass.padding_value));
  return kept;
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
  const DataType dtype = pass.ids.element_size == 8 ? DataType::kInt64 : DataType::kInt32;
  VisitType<int32_t, int64_t>(dtype, [&]<typename T>() {
    ShareOutSequences(context, offsets, tasks, [&](int64_t i, int64_t /*task*/) {
      const T* const ids = static_cast<const T*>(pass.ids.data) + pass.from.Row(i);
      T* const out = writes ? static_cast<T*>(pass.out.data) + pass.to.Row(i) : nullptr;
      const int64_t kept = Keep(pass, ids, pass.from.Length(i), out, writes ? pass.to.Room(i) : 0);
      if (pass.counts.data != nullptr) pass.counts.Set(i, kept);
    });
  });
}

}  // namespace scull::math
