#include "paddle/fluid/operators/math/concat_and_split.h"

#include <algorithm>

#include "paddle/fluid/operators/math/detail/byte_rows.h"
#include "paddle/fluid/operators/math/detail/concat_and_split.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math {
namespace {

using detail::BandCopy;

// The bytes of `slices` steps along the axis.
int64_t BandWidth(const Tensor& tensor, int axis, int64_t slices) {
  return slices * tensor.shape().Product(axis + 1, tensor.rank()) * SizeOf(tensor.dtype());
}

int64_t BandStride(const Tensor& tensor, int axis) {
  return BandWidth(tensor, axis,
                   axis == tensor.rank() - 1 ? tensor.row_stride() : tensor.dim(axis));
}

Lod AppendSequences(const DeviceContext& context, std::span<const Tensor* const> parts,
                    Scratch& scratch) {
  const auto has_no_lod = [](const Tensor* part) { return part->lod().empty(); };
  if (std::any_of(parts.begin(), parts.end(), has_no_lod)) return {};
  const int depth = parts[0]->lod().levels();
  for (const Tensor* part : parts) {
    SCULL_ENFORCE(part->lod().levels() == depth,
                  "concat: all parts must have equally many LoD levels, got {} and {}", depth,
                  part->lod().levels());
  }
  Offsets levels[Lod::kMaxLevels];
  for (int level = 0; level < depth; ++level) {
    int64_t sequences = 0;
    for (const Tensor* part : parts) sequences += std::ssize(part->lod()[level]) - 1;
    const std::span<int64_t> joined = scratch.TakeHost<int64_t>(sequences + 1);
    int64_t* last = joined.data();
    *last = 0;
    for (const Tensor* part : parts) {
      const int64_t base = *last;
      for (const int64_t offset : part->lod()[level].subspan(1)) *++last = base + offset;
    }
    levels[level] = joined;
  }
  return Lod(std::span<const Offsets>(levels, depth), context.host_cache());
}

}  // namespace

template <typename Context>
void ConcatFunctor<Context>::operator()(const Context& context,
                                        std::span<const Tensor* const> parts, Tensor* out) const {
  SCULL_ENFORCE(!parts.empty() && std::count(parts.begin(), parts.end(), nullptr) == 0,
                "concat: there must be at least one part, and no null pointer among them");
  const Tensor& first = *parts[0];
  ArgumentCheck check(context, "concat");
  const int axis = check.Axis(options_.axis, first);
  const bool strided = axis == first.rank() - 1;
  Shape shape = first.shape();
  int64_t length = 0;
  for (const Tensor* part : parts) {
    const auto argument = check.Input("each part", part, {.strided = strided}).MinRank(1);
    shape[axis] = -1;
    argument.Type(first.dtype()).Dims(shape);
    // ArgumentCheck does not remember all of a long list.
    argument.Must(out == nullptr || (part != out && !part->Overlaps(*out)), "not overlap out");
    argument.Must(!__builtin_add_overflow(length, part->dim(axis), &length), "be smaller");
  }
  shape[axis] = length;
  Scratch scratch(context);
  check.Output("out", out, first.dtype(), shape,
               {.strided = strided,
                .lod = axis == 0 ? AppendSequences(context, parts, scratch) : first.lod()});

  const std::span<BandCopy> bands = scratch.TakeHost<BandCopy>(std::ssize(parts));
  size_t count = 0;
  std::byte* to = out->raw_data();
  for (const Tensor* part : parts) {
    if (part->numel() == 0) continue;
    const int64_t width = BandWidth(*part, axis, part->dim(axis));
    bands[count++] = {part->raw_data(), BandStride(*part, axis), to, BandStride(*out, axis), width};
    to += width;
  }
  if (count > 0) detail::CopyBands(context, shape.Product(0, axis), bands.first(count));
}

template <typename Context>
void SplitFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                       std::span<const int64_t> sections,
                                       std::span<Tensor* const> parts) const {
  ArgumentCheck check(context, "split");
  const int axis = check.Axis(options_.axis, x);
  const bool strided = axis == x.rank() - 1;
  check.Input("x", x, {.strided = strided}).MinRank(1);
  SCULL_ENFORCE(sections.size() == parts.size(), "split: got {} sections for {} parts",
                sections.size(), parts.size());
  int64_t left = x.dim(axis);
  for (const int64_t section : sections) {
    left = section >= 0 && section <= left ? left - section : -1;
  }
  SCULL_ENFORCE(left == 0, "split: the sections must be sizes that add up to {}, for axis {} of {}",
                x.dim(axis), axis, x);

  Scratch scratch(context);
  const std::span<BandCopy> bands = scratch.TakeHost<BandCopy>(std::ssize(parts));
  size_t count = 0;
  int64_t column = 0;
  Shape shape = x.shape();
  for (size_t i = 0; i < parts.size(); ++i) {
    shape[axis] = sections[i];
    check.OptionalOutput("each part", parts[i], x.dtype(), shape,
                         {.strided = strided, .lod = axis == 0 ? Lod() : x.lod()});
    const int64_t width = BandWidth(x, axis, sections[i]);
    if (parts[i] != nullptr && shape.numel() > 0) {
      bands[count++] = {x.raw_data() + column, BandStride(x, axis), parts[i]->raw_data(),
                        BandStride(*parts[i], axis), width};
    }
    column += width;
  }
  if (count > 0) detail::CopyBands(context, shape.Product(0, axis), bands.first(count));
}

SCULL_INSTANTIATE_FUNCTOR(ConcatFunctor);
SCULL_INSTANTIATE_FUNCTOR(SplitFunctor);

// The bands, side by side, are cut into tiles that stay in cache: a few short rows, or a
// stretch of a long one.
void detail::CopyBands(const CpuContext& context, int64_t rows, std::span<const BandCopy> bands) {
  // Many narrow bands get a larger tile, so that each is still copied in a stream.
  const int64_t tile_bytes = std::clamp<int64_t>(1024 * std::ssize(bands), 16384, 262144);
  int64_t width = 0;
  for (const BandCopy& band : bands) width += band.width;
  const int64_t across = CeilDiv(width, tile_bytes);
  const int64_t height = std::max<int64_t>(tile_bytes / width, 1);

  const auto copy = [&](int64_t row, int64_t left, int64_t right) {
    for (auto band = bands.begin(); band != bands.end() && right > 0; ++band) {
      const int64_t column = std::max<int64_t>(left, 0);
      const int64_t bytes = std::min(right, band->width) - column;
      if (bytes > 0) {
        CopyRows(band->from + row * band->from_stride + column, band->from_stride,
                 {band->to + row * band->to_stride + column, std::min(height, rows - row), bytes,
                  band->to_stride});
      }
      left -= band->width;
      right -= band->width;
    }
  };
  const int64_t tiles = CeilDiv(rows, height) * across;
  context.ParallelFor(tiles, tile_bytes / 2, [&](int64_t begin, int64_t end) {
    for (int64_t down = begin / across; down * across < end; ++down) {
      copy(down * height, std::max<int64_t>(begin - down * across, 0) * tile_bytes,
           std::min(end - down * across, across) * tile_bytes);
    }
  });
}

}  // namespace scull::math
