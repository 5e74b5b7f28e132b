#include "paddle/fluid/operators/math/padding.h"

#include <algorithm>

#include "paddle/fluid/operators/math/detail/byte_rows.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/padding.h"
#include "paddle/fluid/operators/math/detail/parallel_runs.h"
#include "paddle/fluid/operators/math/math_function.h"

namespace scull::math {
namespace {

using detail::PadAxis;
using detail::PadGeometry;

bool IsPadded(const PadOptions& options, int axis) {
  return options.before[axis] != 0 || options.after[axis] != 0;
}

// `shape` with the paddings added (sign 1) or taken off (sign -1).
Shape Grown(const PadOptions& options, Shape shape, int sign) {
  SCULL_ENFORCE(options.before.rank() == shape.rank() && options.after.rank() == shape.rank(),
                "pad: expected paddings for {} axes, got {} and {}", shape.rank(), options.before,
                options.after);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t least = std::min(options.before[axis], options.after[axis]);
    const int64_t most = std::max(options.before[axis], options.after[axis]);
    SCULL_ENFORCE(least >= -detail::kMostPixels && most <= detail::kMostPixels,
                  "pad: the paddings {} and {} are too large", options.before, options.after);
    const int64_t given = shape[axis];
    const bool overflows = __builtin_add_overflow(given, sign * (least + most), &shape[axis]);
    const int64_t in = sign > 0 ? given : shape[axis];
    const bool has_source = options.mode == PadMode::kConstant || most <= 0 ||
                            in > (options.mode == PadMode::kReflect ? most : 0);
    SCULL_ENFORCE(!overflows && shape[axis] >= 0 && has_source,
                  "pad: axis {} is too short, at {}, for the paddings {} and {}", axis, in,
                  options.before[axis], options.after[axis]);
  }
  return shape;
}

PadGeometry GeometryOf(const PadOptions& options, const Tensor& x, const Shape& padded) {
  int rank = x.rank();
  while (rank > 0 && !IsPadded(options, rank - 1)) --rank;
  PadGeometry geometry = {.item_bytes = padded.Product(rank, x.rank()) * SizeOf(x.dtype())};
  for (int axis = 0; axis < rank; ++axis) {
    if (axis == 0 || IsPadded(options, axis) || IsPadded(options, axis - 1)) ++geometry.rank;
    PadAxis& last = geometry.axes[geometry.rank - 1];
    last = {last.in * x.dim(axis), last.out * padded[axis], options.before[axis], options.mode};
  }
  geometry.rank = std::max(geometry.rank, 1);
  return geometry;
}

// Writes the items [begin, end) of a row of the output. With no `from`, all are constant.
void PadRow(const PadAxis& axis, int64_t item_bytes, const std::byte* fill, const std::byte* from,
            int64_t begin, int64_t end, std::byte* to) {
  const auto copy = [](const std::byte* source, int64_t bytes, std::byte* target) {
    detail::CopyRows(source, 0, {target, 1, bytes, 0});
  };
  const auto write_border = [&](int64_t first, int64_t last) {
    if (from != nullptr && axis.mode != PadMode::kConstant) {
      for (int64_t o = first; o < last; ++o) {
        copy(from + axis.Source(o) * item_bytes, item_bytes, to + o * item_bytes);
      }
      return;
    }
    for (int64_t at = first * item_bytes; at < last * item_bytes; at += detail::kPadFillBytes) {
      copy(fill, std::min(detail::kPadFillBytes, last * item_bytes - at), to + at);
    }
  };
  if (from == nullptr) return write_border(begin, end);
  const int64_t first = std::clamp(axis.before, begin, end);
  const int64_t last = std::clamp(axis.before + axis.in, begin, end);
  write_border(begin, first);
  if (first < last) {
    copy(from + (first - axis.before) * item_bytes, (last - first) * item_bytes,
         to + first * item_bytes);
  }
  write_border(last, end);
}

}  // namespace

template <typename Context>
void PadFunctor<Context>::operator()(const Context& context, const Tensor& x, Tensor* out) const {
  ArgumentCheck check(context, "pad");
  check.Input("x", x);
  const Shape padded = Grown(options_, x.shape(), 1);
  const bool keeps_rows = x.rank() > 0 && !IsPadded(options_, 0);
  check.Output("out", out, x.dtype(), padded, {.lod = keeps_rows ? x.lod() : Lod()});
  if (out->numel() == 0) return;
  Scratch scratch(context);
  Tensor fill(scratch.allocator());
  if (options_.mode == PadMode::kConstant) {
    fill.Resize(context, x.dtype(), {detail::kPadFillBytes / SizeOf(x.dtype())});
    SetConstantFunctor<Context>{options_.value}(context, &fill);
  }
  detail::Pad(context, GeometryOf(options_, x, padded), fill.raw_data(), x, out);
}

template <typename Context>
void PadGradFunctor<Context>::operator()(const Context& context, const Tensor& dout,
                                         Tensor* dx) const {
  ArgumentCheck check(context, "pad_grad");
  check.Input("dout", dout).FloatOrHalf();
  const Shape shape = Grown(options_, dout.shape(), -1);
  check.Output("dx", dx, dout.dtype(), shape);
  int last = dout.rank() - 1;
  while (last >= 0 && !IsPadded(options_, last)) --last;
  if (options_.mode == PadMode::kConstant || last < 0) {
    PadOptions crop = {options_.before, options_.after};
    for (int axis = 0; axis < dout.rank(); ++axis) {
      crop.before[axis] *= -1;
      crop.after[axis] *= -1;
    }
    return PadFunctor<Context>(crop)(context, dout, dx);
  }

  Scratch scratch(context);
  Tensor sums = dout;
  for (int axis = 0; axis <= last; ++axis) {
    if (!IsPadded(options_, axis)) continue;
    Shape next_shape = sums.shape();
    next_shape[axis] = shape[axis];
    Tensor next = axis == last ? *dx : Tensor(scratch.allocator());
    next.Resize(context, dout.dtype(), next_shape);
    if (next.numel() > 0) {
      detail::SumCopies(context,
                        {shape[axis], dout.dim(axis), options_.before[axis], options_.mode},
                        next_shape.Product(axis + 1, dout.rank()), sums, &next);
    }
    sums = next;
  }
}

SCULL_INSTANTIATE_FUNCTOR(PadFunctor);
SCULL_INSTANTIATE_FUNCTOR(PadGradFunctor);

void detail::Pad(const CpuContext& context, const PadGeometry& g, const std::byte* fill,
                 const Tensor& x, Tensor* out) {
  const PadAxis& axis = g.axes[g.rank - 1];
  const int64_t row_bytes = axis.out * g.item_bytes;
  const auto pad_row = [&](int64_t row, int64_t begin, int64_t end) {
    const int64_t source = g.Source(row, g.rank - 1);
    PadRow(axis, g.item_bytes, fill,
           source >= 0 ? x.raw_data() + source * axis.in * g.item_bytes : nullptr, begin, end,
           out->raw_data() + row * row_bytes);
  };
  ParallelForRuns(context, out->bytes() / row_bytes, axis.out, g.item_bytes / 2 + 1, pad_row);
}

void detail::SumCopies(const CpuContext& context, const PadAxis& axis, int64_t inner,
                       const Tensor& dout, Tensor* dx) {
  VisitFloat(dout.dtype(), [&]<typename T>() {
    const T* const from = dout.data<T>();
    T* const to = dx->data<T>();
    const auto sum_run = [&](int64_t outer, int64_t begin, int64_t end) {
      T* sums = to + (outer * axis.in + begin) * inner;
      std::fill_n(sums, (end - begin) * inner, T{0});
      for (int64_t i = begin; i < end; ++i, sums += inner) {
        axis.ForEachCopy(i, [&](int64_t o) {
          const T* const terms = from + (outer * axis.out + o) * inner;
          for (int64_t j = 0; j < inner; ++j) sums[j] += terms[j];
        });
      }
    };
    ParallelForRuns(context, dx->numel() / (axis.in * inner), axis.in, 2 * inner, sum_run);
  });
}

}  // namespace scull::math
