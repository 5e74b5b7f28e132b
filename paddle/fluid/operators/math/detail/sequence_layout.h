// Internal: where the steps of sequences lie, whether they have offsets or are padded.
#pragma once

#include <algorithm>

#include "paddle/fluid/operators/math/detail/index_array.h"
#include "paddle/fluid/platform/cpu_context.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math::detail {

// In memory that the kernels of one device can read.
struct SequenceLayout {
  // The last level of a LoD.
  static SequenceLayout Ragged(const DeviceContext& context, const Lod& lod, Scratch& scratch) {
    return {.count = std::ssize(lod.back()) - 1,
            .offsets = lod.OnDevice(lod.levels() - 1, context, scratch),
            .step_stride = 1};
  }
  // Rows laid out as [S, padded], or if `time_major` as [padded, S].
  static SequenceLayout Padded(const Tensor& lengths, int64_t padded, bool time_major = false) {
    return {.count = lengths.numel(),
            .lengths = IndexArray::Of(lengths),
            .padded_length = padded,
            .sequence_stride = time_major ? 1 : padded,
            .step_stride = time_major ? lengths.numel() : 1};
  }

  SCULL_HOST_DEVICE int64_t Row(int64_t i, int64_t step = 0) const {
    return (offsets != nullptr ? offsets[i] : i * sequence_stride) + step * step_stride;
  }
  // The rows that a sequence has, with its padding.
  SCULL_HOST_DEVICE int64_t Room(int64_t i) const {
    return offsets != nullptr ? offsets[i + 1] - offsets[i] : padded_length;
  }
  SCULL_HOST_DEVICE bool Fits(int64_t i) const {
    return offsets != nullptr || (lengths[i] >= 0 && lengths[i] <= padded_length);
  }
  // 0 for a length that does not fit, which someone must report.
  SCULL_HOST_DEVICE int64_t Length(int64_t i) const {
    return offsets != nullptr ? Room(i) : Fits(i) ? lengths[i] : 0;
  }

  int64_t count = 0;
  const int64_t* offsets = nullptr;  // null for padded sequences
  IndexArray lengths = {};
  int64_t padded_length = 0;
  int64_t sequence_stride = 0;
  int64_t step_stride = 0;
};

// On the host, the offsets that the sequences have without their padding. Throws if a length does
// not fit; `name` is "functor: argument".
inline Offsets PackedOffsets(const SequenceLayout& layout, const char* name, Scratch& scratch) {
  if (layout.offsets != nullptr) return {layout.offsets, static_cast<size_t>(layout.count + 1)};
  const std::span<int64_t> offsets = scratch.TakeHost<int64_t>(layout.count + 1);
  offsets[0] = 0;
  for (int64_t i = 0; i < layout.count; ++i) {
    SCULL_ENFORCE(layout.Fits(i), "{} must be in [0, {}], got {}", name, layout.padded_length,
                  layout.lengths[i]);
    offsets[i + 1] = offsets[i] + layout.lengths[i];
  }
  return offsets;
}

inline int64_t LongestSequence(Offsets offsets) {
  int64_t longest = 0;
  for (size_t i = 1; i < offsets.size(); ++i) {
    longest = std::max(longest, offsets[i] - offsets[i - 1]);
  }
  return longest;
}

// Calls `body(sequence, task)` for every sequence. Each of the tasks takes those that start in its
// equal share of the rows.
inline void ShareOutSequences(const CpuContext& context, Offsets offsets, int64_t tasks,
                              FunctionRef<void(int64_t sequence, int64_t task)> body) {
  const auto first = [&](int64_t task) -> int64_t {
    if (task == tasks) return std::ssize(offsets) - 1;
    const int64_t row = PartStart(offsets.back(), tasks, task);
    return std::lower_bound(offsets.begin(), offsets.end(), row) - offsets.begin();
  };
  context.RunTasks(tasks, [&](int64_t task, int /*thread*/) {
    for (int64_t i = first(task), last = first(task + 1); i < last; ++i) body(i, task);
  });
}

}  // namespace scull::math::detail
