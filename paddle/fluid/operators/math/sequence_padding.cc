#include "paddle/fluid/operators/math/sequence_padding.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "paddle/fluid/operators/math/detail/byte_rows.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/parallel_runs.h"
#include "paddle/fluid/operators/math/detail/sequence_layout.h"
#include "paddle/fluid/operators/math/detail/sequence_padding.h"
#include "paddle/fluid/operators/math/jit/vec_kernels.h"

namespace scull::math {
namespace {

using detail::PaddedGrid;

bool BatchFirst(const PaddingOptions& options) {
  return options.layout == PadLayout::kBatchLengthWidth;
}

PaddedGrid GridOf(const PaddingOptions& options, const Tensor& padded) {
  const int64_t outer = padded.dim(0);
  const int64_t inner = padded.dim(1);
  return BatchFirst(options) ? PaddedGrid{outer, inner, inner, 1, options.norm_by_times}
                             : PaddedGrid{inner, outer, 1, inner, options.norm_by_times};
}

PaddedGrid CheckPadded(ArgumentCheck& check, const PaddingOptions& options, const Tensor& padded) {
  const auto input = check.Input("padded", padded, {.strided = padded.rank() == 3}).MinRank(2);
  if (options.norm_by_times) input.FloatOrHalf();
  return GridOf(options, padded);
}

}  // namespace

template <typename Context>
void PaddingFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                         const Tensor* pad_value, Tensor* padded,
                                         Tensor* lengths) const {
  ArgumentCheck check(context, "padding");
  const bool strided = x.rank() == 2;
  const auto input = check.Input("x", x, {.strided = strided}).LodLevels(1);
  if (options_.norm_by_times) input.FloatOrHalf();
  const Shape row = x.shape().Slice(1, x.rank());
  const int64_t values = pad_value != nullptr ? pad_value->numel() : 1;
  check.Input("pad_value", pad_value)
      .Type(x.dtype())
      .Must(values == 1 || values == row.numel(), "have one element, or as many as a row of x");

  const int64_t sequences = std::ssize(x.lod()[0]) - 1;
  const int64_t longest = detail::LongestSequence(x.lod()[0]);
  const int64_t length = options_.padded_length == -1 ? longest : options_.padded_length;
  SCULL_ENFORCE(length >= longest,
                "padding: padded_length must be -1 or at least {}, the longest length, got {}",
                longest, length);
  const Shape outer = BatchFirst(options_) ? Shape{sequences, length} : Shape{length, sequences};
  check.Output("padded", padded, x.dtype(), outer.Append(row), {.strided = strided});
  check.OptionalOutput("lengths", lengths, DataType::kInt64, {sequences});
  detail::PadSequences(context, GridOf(options_, *padded), x, pad_value, padded, lengths);
}

template <typename Context>
void UnpaddingFunctor<Context>::operator()(const Context& context, const Tensor& padded,
                                           const Lod& lod, Tensor* x) const {
  ArgumentCheck check(context, "unpadding");
  const PaddedGrid grid = CheckPadded(check, options_, padded);
  SCULL_ENFORCE(
      lod.levels() == 1 && std::ssize(lod[0]) - 1 == grid.sequences &&
          detail::LongestSequence(lod[0]) <= grid.length,
      "unpadding: lod must have one level of {} sequences that are no longer than {}, got {}",
      grid.sequences, grid.length, lod);
  const Shape shape = Shape{lod[0].back()}.Append(padded.shape().Slice(2, padded.rank()));
  check.Output("x", x, padded.dtype(), shape, {.strided = shape.rank() == 2, .lod = lod});
  if (x->numel() > 0) detail::UnpadSequences(context, grid, padded, x);
}

template <typename Context>
void UnpaddingFunctor<Context>::operator()(const Context& context, const Tensor& padded,
                                           const Tensor& lengths, Tensor* x) const {
  ArgumentCheck check(context, "unpadding");
  const PaddedGrid grid = CheckPadded(check, options_, padded);
  check.Input("lengths", lengths, {.host = true}).Type(DataType::kInt64).Numel(grid.sequences);

  Scratch scratch(context);
  const std::span<const int64_t> values = HostValues<int64_t>(context, lengths, scratch);
  const std::span<int64_t> offsets = scratch.TakeHost<int64_t>(grid.sequences + 1);
  offsets[0] = 0;
  for (int64_t i = 0; i < grid.sequences; ++i) {
    SCULL_ENFORCE(values[i] >= 0 && values[i] <= grid.length,
                  "unpadding: lengths[{}] must be from 0 to {}, the padded length, got {}", i,
                  grid.length, values[i]);
    offsets[i + 1] = offsets[i] + values[i];
  }
  (*this)(context, padded, Lod(Offsets(offsets), context.host_cache()), x);
}

SCULL_INSTANTIATE_FUNCTOR(PaddingFunctor);
SCULL_INSTANTIATE_FUNCTOR(UnpaddingFunctor);

namespace {

// The steps [begin, end) of one sequence.
template <typename Byte>
Matrix<Byte> Steps(Matrix<Byte> padded, const PaddedGrid& grid, int64_t sequence, int64_t begin,
                   int64_t end) {
  return {padded[grid.Row(sequence, begin)], end - begin, padded.columns,
          grid.step_stride * padded.stride};
}

// Copies rows, divided by `divisor`. Those that adjoin at both ends go as one.
void MoveRows(const CpuContext& context, DataType dtype, int64_t divisor,
              Matrix<const std::byte> from, Matrix<std::byte> to) {
  if (from.stride == from.columns && to.stride == to.columns) {
    to = {to.data, 1, to.rows * to.columns, 0};
  }
  if (divisor == 1) return detail::CopyRows(from.data, from.stride, to);
  VisitFloat(dtype, [&]<typename T>() {
    const auto& kernels = jit::Get<jit::VecKernels<T>>(context);
    for (int64_t row = 0; row < to.rows; ++row) {
      kernels.scale(1 / static_cast<T>(divisor), reinterpret_cast<const T*>(from[row]),
                    reinterpret_cast<T*>(to[row]), to.columns / int64_t{sizeof(T)});
    }
  });
}

// Rows of padding, enough of them that even narrow ones are copied a page at a time.
Matrix<const std::byte> PaddingTile(const Tensor* pad_value, int64_t row_bytes, int64_t most_rows,
                                    Scratch& scratch) {
  const int64_t rows = std::clamp<int64_t>(4096 / row_bytes, 1, most_rows);
  const int64_t bytes = rows * row_bytes;
  std::byte* tile = scratch.Take<std::byte>(bytes);
  if (pad_value == nullptr) {
    std::memset(tile, 0, bytes);
  } else {
    std::memcpy(tile, pad_value->raw_data(), pad_value->bytes());
    for (int64_t done = pad_value->bytes(); done < bytes; done *= 2) {
      std::memcpy(tile + done, tile, std::min(done, bytes - done));
    }
  }
  return {tile, rows, row_bytes, row_bytes};
}

}  // namespace

void detail::PadSequences(const CpuContext& context, const PaddedGrid& grid, const Tensor& x,
                          const Tensor* pad_value, Tensor* padded, Tensor* lengths) {
  const Offsets offsets = x.lod()[0];
  if (lengths != nullptr) {
    std::adjacent_difference(offsets.begin() + 1, offsets.end(), lengths->data<int64_t>());
  }
  if (padded->numel() == 0) return;

  const Matrix<const std::byte> from = OuterRows(x);
  const Matrix<std::byte> to = OuterRows(*padded, 2);
  Scratch scratch(context);
  const Matrix<const std::byte> tile = PaddingTile(pad_value, to.columns, grid.length, scratch);
  const auto pad = [&](int64_t sequence, int64_t begin, int64_t end) {
    const int64_t length = offsets[sequence + 1] - offsets[sequence];
    const int64_t split = std::clamp(length, begin, end);
    if (begin < split) {
      MoveRows(context, x.dtype(), grid.normalize ? length : 1,
               from.Rows(offsets[sequence] + begin, split - begin),
               Steps(to, grid, sequence, begin, split));
    }
    for (int64_t step = split; step < end; step += tile.rows) {
      MoveRows(context, x.dtype(), /*divisor=*/1, tile,
               Steps(to, grid, sequence, step, std::min(step + tile.rows, end)));
    }
  };
  ParallelForRuns(context, grid.sequences, grid.length, to.columns / 2, pad);
}

void detail::UnpadSequences(const CpuContext& context, const PaddedGrid& grid, const Tensor& padded,
                            Tensor* x) {
  const Offsets offsets = x->lod()[0];
  const Matrix<const std::byte> from = OuterRows(padded, 2);
  const Matrix<std::byte> to = OuterRows(*x);
  // Threads share out the rows of x, which is even however the lengths differ.
  context.ParallelFor(to.rows, to.columns / 2, [&](int64_t row, int64_t end) {
    int64_t sequence = std::upper_bound(offsets.begin(), offsets.end(), row) - offsets.begin() - 1;
    for (; row < end; row = offsets[++sequence]) {
      const int64_t first = offsets[sequence];
      const int64_t length = offsets[sequence + 1] - first;
      if (length == 0) continue;
      const int64_t stop = std::min(first + length, end);
      MoveRows(context, x->dtype(), grid.normalize ? length : 1,
               Steps(from, grid, sequence, row - first, stop - first), to.Rows(row, stop - row));
    }
  });
}

}  // namespace scull::math
