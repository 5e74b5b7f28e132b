// Internal: what the devices, and sequence_conv, share of context_project.
#pragma once

#include <cstddef>

#include "paddle/fluid/operators/math/context_project.h"
#include "paddle/fluid/operators/math/detail/sequence_runs.h"

namespace scull::math::detail {

// Declares x and the optional padding, and returns the width of the columns.
int64_t CheckProjection(ArgumentCheck& check, const ContextWindow& window, const Tensor& x,
                        const Tensor* padding);

// What the forward pass reads.
struct Projection {
  // Where the block for `step` of a sequence comes from. Null stands for zeros.
  constexpr const std::byte* Source(int64_t first_row, int64_t steps, int64_t step) const {
    if (step >= 0 && step < steps) return x[first_row + step];
    if (padding.data == nullptr) return nullptr;
    return padding[window.before() + (step < 0 ? step : step - steps)];
  }

  ContextWindow window;
  RowOffsets offsets;
  Matrix<const std::byte> x;
  Matrix<const std::byte> padding;
};

Projection ProjectionOf(const DeviceContext& context, const ContextWindow& window, const Tensor& x,
                        const Tensor* padding, Scratch& scratch);

// What the backward pass reads.
template <typename T>
struct ProjectionGrad {
  // The blocks that `step` of a sequence was copied to. They lie on a diagonal.
  constexpr Matrix<const T> Copies(int64_t sequence, int64_t step) const {
    const int64_t last_reader = step - window.start;
    const int64_t first = last_reader < window.length ? 0 : last_reader - window.length + 1;
    const int64_t steps = offsets.Length(sequence);
    const int64_t count = (last_reader < steps ? last_reader + 1 : steps) - first;
    if (count <= 0) return {nullptr, 0, width, 0};
    return {dcolumns[offsets[sequence] + first] + (last_reader - first) * width, count, width,
            dcolumns.stride - width};
  }
  // The same for a row of the padding. `item` counts those rows once for each sequence.
  constexpr Matrix<const T> PaddingCopies(int64_t item) const {
    const int64_t sequence = item / window.padding_rows();
    const int64_t outside = item % window.padding_rows() - window.before();
    return Copies(sequence, outside < 0 ? outside : offsets.Length(sequence) + outside);
  }

  ContextWindow window;
  RowOffsets offsets;
  Matrix<const T> dcolumns;
  int64_t width;
};

// Fills `columns` with the rows from `first_row` on, on the calling thread.
void ProjectRows(const Projection& projection, int64_t first_row, Matrix<std::byte> columns);

void Project(const CpuContext& context, const Projection& projection, Matrix<std::byte> columns);
void Project(const GpuContext& context, const Projection& projection, Matrix<std::byte> columns);

// `shares` is [S, before + after, D], float32 for halves: each sequence's gradient for the padding.
// Either output may be null.
void Unproject(const CpuContext& context, const ContextWindow& window, const RowOffsets& offsets,
               const Tensor& dcolumns, Tensor* dx, Tensor* shares);
void Unproject(const GpuContext& context, const ContextWindow& window, const RowOffsets& offsets,
               const Tensor& dcolumns, Tensor* dx, Tensor* shares);

}  // namespace scull::math::detail
