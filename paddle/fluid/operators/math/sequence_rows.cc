// Each mover lists row numbers from the offsets, on the host, and leaves the copying to a gather.
#include "paddle/fluid/operators/math/sequence_rows.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/sequence2batch.h"
#include "paddle/fluid/operators/math/detail/sequence_rows.h"
#include "paddle/fluid/operators/math/detail/shapes.h"
#include "paddle/fluid/operators/math/gather.h"

namespace scull::math {
namespace {

using detail::WithRows;
using Parts = std::span<const Tensor* const>;

int64_t Length(Offsets offsets, int64_t i) { return offsets[i + 1] - offsets[i]; }

Tensor OnDevice(const DeviceContext& context, std::span<const int64_t> rows, Scratch& scratch) {
  return Tensor::Borrow(scratch.Upload(rows), {std::ssize(rows)}, context.place());
}

// `out` has its shape, and keeps its LoD.
template <typename Context>
void GatherRows(const Context& context, const Tensor& x, std::span<const int64_t> rows,
                Scratch& scratch, Tensor* out) {
  Tensor view = out->Reshape(out->shape());
  GatherFunctor<Context>()(context, x, OnDevice(context, rows, scratch), &view);
}

// The checked arguments of sequence_expand.
class Expansion {
 public:
  Expansion(const SequenceExpandOptions& options, const Tensor& x, const Lod& reference) {
    const int levels = reference.levels();
    SCULL_ENFORCE(options.level >= -1 && std::max(options.level, 0) < levels,
                  "sequence_expand: the reference has {} LoD level(s), so no level {}", levels,
                  options.level);
    counts_ = reference[options.level < 0 ? levels - 1 : options.level];
    if (options.as_reference) {
      SCULL_ENFORCE(levels == 1, "sequence_expand: the reference must have 1 LoD level, got {}",
                    levels);
    } else if (!x.lod().empty()) {
      SCULL_ENFORCE(x.lod().levels() == 1,
                    "sequence_expand: x must have at most 1 LoD level, got {}", x.lod().levels());
      sequences_ = x.lod()[0];
    }
    units_ = sequences_.empty() ? x.dim(0) : std::ssize(sequences_) - 1;
    copies_all_ = counts_.size() == 1 && !options.as_reference;
    SCULL_ENFORCE(copies_all_ || units_ == std::ssize(counts_) - 1,
                  "sequence_expand: x has {} {}, but the reference has {} sequences", units_,
                  sequences_.empty() ? "rows" : "sequences", counts_.size() - 1);
    if (copies_all_) {
      rows_ = x.dim(0);
      return;
    }
    for (int64_t unit = 0; unit < units_; ++unit) {
      int64_t rows = 0;
      SCULL_ENFORCE(!__builtin_mul_overflow(Copies(unit), Rows(unit), &rows) &&
                        !__builtin_add_overflow(rows_, rows, &rows_),
                    "sequence_expand: the output has too many rows");
    }
  }

  int64_t rows() const { return rows_; }

  // A sequence for each copy of a sequence.
  Lod OutputLod(const DeviceContext& context, Scratch& scratch) const {
    if (sequences_.empty()) return {};
    const std::span<int64_t> offsets =
        scratch.TakeHost<int64_t>((copies_all_ ? units_ : counts_.back()) + 1);
    int64_t* last = offsets.data();
    *last = 0;
    for (int64_t unit = 0; unit < units_; ++unit) {
      for (int64_t copy = Copies(unit); copy > 0; --copy, ++last) last[1] = *last + Rows(unit);
    }
    return Lod(Offsets(offsets), context.host_cache());
  }

  // The row of x behind each row of the output.
  std::span<const int64_t> Sources(Scratch& scratch) const {
    const std::span<int64_t> sources = scratch.TakeHost<int64_t>(rows_);
    int64_t* next = sources.data();
    for (int64_t unit = 0; unit < units_; ++unit) {
      if (sequences_.empty()) {
        next = std::fill_n(next, Copies(unit), unit);
        continue;
      }
      const int64_t rows = Rows(unit);
      if (rows == 0) continue;
      for (int64_t copy = Copies(unit); copy > 0; --copy, next += rows) {
        std::iota(next, next + rows, sequences_[unit]);
      }
    }
    return sources;
  }

 private:
  int64_t Copies(int64_t unit) const { return copies_all_ ? 1 : Length(counts_, unit); }
  int64_t Rows(int64_t unit) const { return sequences_.empty() ? 1 : Length(sequences_, unit); }

  Offsets counts_;
  Offsets sequences_;  // empty if the units are rows
  int64_t units_ = 0;
  int64_t rows_ = 0;
  bool copies_all_ = false;
};

// Checks the parts of sequence_concat, and gives the offsets of the joined sequences.
std::span<int64_t> JoinOffsets(ArgumentCheck& check, Parts parts, Scratch& scratch) {
  SCULL_ENFORCE(!parts.empty() && std::count(parts.begin(), parts.end(), nullptr) == 0,
                "sequence_concat: there must be at least one part, and no null pointer among them");
  const Tensor& first = *parts[0];
  int64_t rows = 0;
  for (const Tensor* part : parts) {
    const auto argument = check.Input("each part", part).LodLevels(1);
    argument.Type(first.dtype()).Dims(WithRows(first.shape(), -1));
    argument.Must(part->lod()[0].size() == first.lod()[0].size(), "have equally many sequences");
    argument.Must(!__builtin_add_overflow(rows, part->dim(0), &rows), "be smaller");
  }
  const std::span<int64_t> joined = scratch.TakeHost<int64_t>(std::ssize(first.lod()[0]));
  std::fill(joined.begin(), joined.end(), 0);
  for (const Tensor* part : parts) {
    std::transform(joined.begin(), joined.end(), part->lod()[0].begin(), joined.begin(),
                   std::plus<>());
  }
  return joined;
}

// Where the rows of the next part lie in the joined tensor. `free` is the first free row of each
// joined sequence, and moves on.
std::span<const int64_t> PlaceRows(Offsets part, std::span<int64_t> free, Scratch& scratch) {
  const std::span<int64_t> places = scratch.TakeHost<int64_t>(part.back());
  for (int64_t i = 0; i + 1 < std::ssize(part); ++i) {
    std::iota(places.begin() + part[i], places.begin() + part[i + 1], free[i]);
    free[i] += Length(part, i);
  }
  return places;
}

int64_t Longest(const DeviceContext& context, const Tensor& lengths) {
  Scratch scratch(context);
  int64_t longest = 0;
  VisitType<int32_t, int64_t>(lengths.dtype(), [&]<typename T>() {
    for (const int64_t length : HostValues<T>(context, lengths, scratch)) {
      longest = std::max(longest, length);
    }
  });
  return longest;
}

uint64_t BitsOfOne(DataType dtype) {
  if (dtype == DataType::kFloat16) return 0x3C00;
  if (dtype == DataType::kBFloat16) return 0x3F80;
  if (dtype == DataType::kFloat32) return std::bit_cast<uint32_t>(1.0F);
  return dtype == DataType::kFloat64 ? std::bit_cast<uint64_t>(1.0) : 1;
}

}  // namespace

template <typename Context>
void SequenceExpandFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                                const Lod& reference, Tensor* out) const {
  ArgumentCheck check(context, "sequence_expand");
  check.Input("x", x).MinRank(1);
  // The reference may be the output's own LoD, which is about to be replaced.
  const Lod kept = reference;  // NOLINT(performance-unnecessary-copy-initialization)
  const Expansion expansion(options_, x, kept);
  Scratch scratch(context);
  check.Output("out", out, x.dtype(), WithRows(x.shape(), expansion.rows()),
               {.lod = options_.as_reference ? kept : expansion.OutputLod(context, scratch)});
  if (out->numel() > 0) GatherRows(context, x, expansion.Sources(scratch), scratch, out);
}

template <typename Context>
void SequenceExpandGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                                    const Lod& reference, const Tensor& dout,
                                                    Tensor* dx) const {
  ArgumentCheck check(context, "sequence_expand_grad");
  check.Input("x", x).FloatOrHalf().MinRank(1);
  const Expansion expansion(options_, x, reference);
  check.Input("dout", dout).Type(x.dtype()).Dims(WithRows(x.shape(), expansion.rows()));
  Scratch scratch(context);
  GatherGradFunctor<Context>()(context, x, OnDevice(context, expansion.Sources(scratch), scratch),
                               dout, dx);
}

template <typename Context>
void SequenceConcatFunctor<Context>::operator()(const Context& context, Parts parts,
                                                Tensor* out) const {
  ArgumentCheck check(context, "sequence_concat");
  Scratch scratch(context);
  const std::span<int64_t> joined = JoinOffsets(check, parts, scratch);
  // ArgumentCheck does not remember all of a long list.
  const auto overlaps = [&](const Tensor* part) { return part == out || part->Overlaps(*out); };
  SCULL_ENFORCE(out == nullptr || std::none_of(parts.begin(), parts.end(), overlaps),
                "sequence_concat: out must not overlap a part");
  check.Output("out", out, parts[0]->dtype(), WithRows(parts[0]->shape(), joined.back()),
               {.lod = Lod(Offsets(joined), context.host_cache())});
  for (const Tensor* part : parts) {
    if (part->numel() == 0) continue;
    detail::CopyIndexedRows(context, {RowCopy::kScatter, PlaceRows(part->lod()[0], joined, scratch),
                                      detail::OuterRows(*part), detail::OuterRows(*out)});
  }
}

template <typename Context>
void SequenceConcatGradFunctor<Context>::operator()(const Context& context, Parts parts,
                                                    const Tensor& dout,
                                                    std::span<Tensor* const> dparts) const {
  SCULL_ENFORCE(parts.size() == dparts.size(), "sequence_concat_grad: got {} outputs for {} parts",
                dparts.size(), parts.size());
  ArgumentCheck check(context, "sequence_concat_grad");
  Scratch scratch(context);
  const std::span<int64_t> joined = JoinOffsets(check, parts, scratch);
  check.Input("dout", dout)
      .Type(parts[0]->dtype())
      .Dims(WithRows(parts[0]->shape(), joined.back()));
  for (size_t i = 0; i < parts.size(); ++i) {
    const Tensor& part = *parts[i];
    check.OptionalOutput("each of dparts", dparts[i], part.dtype(), part.shape(),
                         {.lod = part.lod()});
    if (part.numel() == 0) continue;
    const std::span<const int64_t> places = PlaceRows(part.lod()[0], joined, scratch);
    if (dparts[i] != nullptr) GatherRows(context, dout, places, scratch, dparts[i]);
  }
}

template <typename Context>
void SequenceReverseFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                                 Tensor* y) const {
  ArgumentCheck check(context, "sequence_reverse");
  check.Input("x", x).LodLevels(1);
  check.Output("y", y, x.dtype(), x.shape(), {.lod = x.lod()});
  if (x.numel() == 0) return;
  const Offsets offsets = x.lod()[0];
  Scratch scratch(context);
  const std::span<int64_t> sources = scratch.TakeHost<int64_t>(x.dim(0));
  for (int64_t i = 0; i + 1 < std::ssize(offsets); ++i) {
    const std::span<int64_t> rows = sources.subspan(offsets[i], Length(offsets, i));
    std::iota(rows.rbegin(), rows.rend(), offsets[i]);
  }
  GatherRows(context, x, sources, scratch, y);
}

template <typename Context>
void SequenceMaskFunctor<Context>::operator()(const Context& context, const Tensor& lengths,
                                              Tensor* mask) const {
  ArgumentCheck check(context, "sequence_mask");
  check.Input("lengths", lengths).Types({DataType::kInt32, DataType::kInt64});
  SCULL_ENFORCE(options_.width >= -1, "sequence_mask: the width must be -1 or more, got {}",
                options_.width);
  const int64_t width = options_.width < 0 ? Longest(context, lengths) : options_.width;
  check.Output("mask", mask, options_.dtype, lengths.shape().Append({width}));
  if (mask->numel() > 0) detail::WriteMask(context, lengths, BitsOfOne(options_.dtype), mask);
}

SCULL_INSTANTIATE_FUNCTOR(SequenceExpandFunctor);
SCULL_INSTANTIATE_FUNCTOR(SequenceExpandGradFunctor);
SCULL_INSTANTIATE_FUNCTOR(SequenceConcatFunctor);
SCULL_INSTANTIATE_FUNCTOR(SequenceConcatGradFunctor);
SCULL_INSTANTIATE_FUNCTOR(SequenceReverseFunctor);
SCULL_INSTANTIATE_FUNCTOR(SequenceMaskFunctor);

void detail::WriteMask(const CpuContext& context, const Tensor& lengths, uint64_t one,
                       Tensor* mask) {
  // Every row is a window into a row of ones that is followed by a row of zeros.
  const Matrix<std::byte> rows = OuterRows(*mask, lengths.rank());
  const int64_t width = mask->columns();
  const int64_t size = SizeOf(mask->dtype());
  Scratch scratch(context);
  std::byte* const pattern = scratch.Take<std::byte>(2 * rows.columns);
  VisitBits(mask->dtype(), [&]<typename Bits>() {
    std::fill_n(std::fill_n(reinterpret_cast<Bits*>(pattern), width, static_cast<Bits>(one)), width,
                0);
  });
  VisitType<int32_t, int64_t>(lengths.dtype(), [&]<typename T>() {
    const T* const length = lengths.data<T>();
    context.ParallelFor(rows.rows, width, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t zeros = width - std::clamp<int64_t>(length[i], 0, width);
        std::copy_n(pattern + zeros * size, rows.columns, rows[i]);
      }
    });
  });
}

}  // namespace scull::math
