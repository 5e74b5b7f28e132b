// Internal: shares out the rows of sequences evenly, whatever their lengths are.
#pragma once

#include <algorithm>

#include "paddle/fluid/framework/argument_check.h"
#include "paddle/fluid/operators/math/detail/outer_rows.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math::detail {

// Offsets in memory that the kernels of one device can read.
struct RowOffsets {
  constexpr int64_t operator[](int64_t sequence) const { return offsets[sequence]; }
  constexpr int64_t Length(int64_t sequence) const {
    return offsets[sequence + 1] - offsets[sequence];
  }
  // The sequence that holds `row`, which must be below `rows`.
  constexpr int64_t SequenceOf(int64_t row) const {
    int64_t first = 0;
    for (int64_t left = sequences; left > 1; left -= left / 2) {
      if (offsets[first + left / 2] <= row) first += left / 2;
    }
    return first;
  }

  const int64_t* offsets;
  int64_t sequences;
  int64_t rows;
};

// The last level of a LoD that has one.
inline RowOffsets RowOffsetsOf(const DeviceContext& context, const Lod& lod, Scratch& scratch) {
  return {lod.OnDevice(lod.levels() - 1, context, scratch), std::ssize(lod.back()) - 1,
          lod.back().back()};
}

// A row for each index of dimension 0. Only a matrix may be strided.
template <typename T, typename AnyTensor>
auto StepRows(AnyTensor& tensor) {
  const auto bytes = OuterRows(tensor);
  constexpr int64_t kSize = sizeof(T);
  auto steps = tensor.template matrix<T>();
  steps = {steps.data, bytes.rows, bytes.columns / kSize, bytes.stride / kSize};
  return steps;
}

// The steps of an optional tensor; their data is null if it is absent.
template <typename T, typename OptionalTensor>
auto StepRowsOrNone(OptionalTensor* tensor) {
  using Result = decltype(StepRows<T>(*tensor));
  return tensor != nullptr ? StepRows<T>(*tensor) : Result();
}

// For a tensor that StepRows will be called on.
inline ArgumentCheck::Rules StepRules(int rank, const Lod& lod = {}) {
  return {.strided = rank == 2, .lod = lod};
}

// Declares an input that has a LoD.
inline ArgumentCheck::Argument RaggedInput(ArgumentCheck& check, const char* name,
                                           const Tensor& tensor,
                                           const ArgumentCheck::Rules& rules) {
  return check.Input(name, tensor, rules)
      .Must(!tensor.lod().empty(), "have sequence offsets (LoD)");
}

// Calls `body(sequence, first, last)` on each run of the rows [begin, end) that one sequence holds.
template <typename Body>
void ForEachSequenceRun(const RowOffsets& offsets, int64_t begin, int64_t end, const Body& body) {
  for (int64_t sequence = offsets.SequenceOf(begin); begin < end; ++sequence) {
    const int64_t last = std::min(offsets[sequence + 1], end);
    if (begin < last) body(sequence, begin, last);
    begin = last;
  }
}

// The same for all rows, in parallel.
template <typename Body>
void ParallelForSequenceRuns(const CpuContext& context, const RowOffsets& offsets, int64_t row_cost,
                             const Body& body) {
  context.ParallelFor(offsets.rows, row_cost, [&](int64_t begin, int64_t end) {
    ForEachSequenceRun(offsets, begin, end, body);
  });
}

}  // namespace scull::math::detail
