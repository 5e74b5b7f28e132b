#include "paddle/fluid/operators/math/softmax.h"

#include <algorithm>
#include <cmath>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/softmax.h"
#include "paddle/fluid/operators/math/jit/softmax_kernels.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math {
namespace {

using detail::SoftmaxArrays;
using detail::SoftmaxLines;
using jit::SoftmaxMoments;
template <typename T>
using Pass = typename jit::SoftmaxKernels<T>::Pass;

constexpr int64_t kElementCost = 3;
constexpr int64_t kTile = jit::kSoftmaxTile;

SoftmaxLines LinesAlong(int axis, const Shape& shape) {
  if (shape.rank() == 0) return {1, 1, 1};
  return {shape.Product(0, axis), shape[axis], shape.Product(axis + 1, shape.rank())};
}

// Whether vectors would be mostly empty both along the lines and across them.
bool NeedsRepacking(SoftmaxLines lines) {
  return lines.inner == 1 ? lines.length < 16 : lines.inner < 8 && lines.length <= kTile / 16;
}

// Copies the lines of many outer indices side by side, as the columns of one tile.
template <typename T>
void RunRepacked(const CpuContext& context, const Pass<T>& pass, SoftmaxLines lines, bool log,
                 SoftmaxArrays<T> arrays) {
  const int64_t slab = lines.length * lines.inner;
  const int64_t group = std::min(kTile / lines.length, jit::kSoftmaxStrip) / lines.inner;
  context.ParallelFor(lines.outer, kElementCost * slab, [&](int64_t begin, int64_t end) {
    alignas(64) T tile[kTile];
    alignas(64) T dy_tile[kTile];
    for (int64_t first = begin; first < end; first += group) {
      const int64_t count = std::min(group, end - first);
      const SoftmaxArrays<T> at = arrays + first * slab;
      const auto for_each = [&](const auto& copy) {
        for (int64_t i = 0; i < slab; ++i) {
#pragma GCC unroll 4
          for (int64_t outer = 0; outer < count; ++outer) copy(outer * slab + i, i * count + outer);
        }
      };
      for_each([&](int64_t i, int64_t packed) { tile[packed] = at.in[i]; });
      if (at.dy != nullptr)
        for_each([&](int64_t i, int64_t packed) { dy_tile[packed] = at.dy[i]; });
      const int64_t columns = count * lines.inner;
      pass.down_columns(log, {tile, dy_tile, tile}, lines.length, columns, columns);
      for_each([&](int64_t i, int64_t packed) { at.out[i] = tile[packed]; });
    }
  });
}

template <typename T>
void RunStrips(const CpuContext& context, const Pass<T>& pass, SoftmaxLines lines, bool log,
               SoftmaxArrays<T> arrays) {
  const int64_t width =
      std::clamp<int64_t>(RoundUp(kTile / lines.length, 64), 128, jit::kSoftmaxStrip);
  const int64_t strips = CeilDiv(lines.inner, width);
  const int64_t cost = kElementCost * lines.length * std::min(width, lines.inner);
  context.ParallelFor(lines.outer * strips, cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t column = i % strips * width;
      pass.down_columns(log, arrays + (i / strips * lines.length * lines.inner + column),
                        lines.length, std::min(width, lines.inner - column), lines.inner);
    }
  });
}

template <typename T>
void Run(const CpuContext& context, const Pass<T>& pass, SoftmaxLines lines, bool log,
         SoftmaxArrays<T> arrays) {
  if (NeedsRepacking(lines)) return RunRepacked(context, pass, lines, log, arrays);
  if (lines.inner > 1) return RunStrips(context, pass, lines, log, arrays);
  context.ParallelFor(lines.outer, kElementCost * lines.length, [&](int64_t begin, int64_t end) {
    pass.along_rows(log, arrays + begin * lines.length, end - begin, lines.length);
  });
}

SoftmaxMoments Merge(std::span<const SoftmaxMoments> parts) {
  SoftmaxMoments row = {parts[0].max, 0};
  for (const SoftmaxMoments& part : parts) row.max = std::max(row.max, part.max);
  for (const SoftmaxMoments& part : parts) row.sum += part.sum * std::exp(part.max - row.max);
  return row;
}

// Each part of a wide row uses its own maximum at first. That saves one trip through the outer
// caches, and lets threads share a row.
template <typename T>
void ForwardWideRows(const CpuContext& context, const jit::SoftmaxKernels<T>& kernels,
                     SoftmaxLines lines, bool log, SoftmaxArrays<T> arrays) {
  const int64_t parts = CeilDiv(lines.length, kTile);
  Scratch scratch(context);
  const auto moments = scratch.TakeHost<SoftmaxMoments>(lines.outer * parts);
  const auto size = [&](int64_t part) { return std::min(kTile, lines.length - part * kTile); };

  // Threads divide either the rows or each row's parts; a loop of no cost stays on its caller.
  const bool share_rows = lines.outer < context.threads();
  const int64_t row_cost = share_rows ? 0 : kElementCost * lines.length;
  const int64_t part_cost = share_rows ? kElementCost * kTile : 0;
  context.ParallelFor(lines.outer, row_cost, [&](int64_t first_row, int64_t last_row) {
    for (int64_t r = first_row; r < last_row; ++r) {
      const SoftmaxArrays<T> row = arrays + r * lines.length;
      const auto of_part = moments.subspan(r * parts, parts);
      context.ParallelFor(parts, part_cost, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          of_part[i] = kernels.begin_part(log, row + i * kTile, size(i));
        }
      });
      const SoftmaxMoments of_row = Merge(of_part);
      context.ParallelFor(parts, part_cost, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          kernels.finish_part(log, row + i * kTile, size(i), of_part[i], of_row);
        }
      });
    }
  });
}

}  // namespace

template <typename Context>
void SoftmaxFunctor<Context>::operator()(const Context& context, const Tensor& x, Tensor* y) const {
  ArgumentCheck check(context, options_.log ? "log_softmax" : "softmax");
  check.Input("x", x).FloatOrHalf();
  const SoftmaxLines lines = LinesAlong(check.Axis(options_.axis, x), x.shape());
  check.Output("y", y, x.dtype(), x.shape(), {.lod = x.lod(), .in_place = {&x}});
  if (x.numel() > 0) detail::Softmax(context, lines, options_.log, x, y);
}

template <typename Context>
void SoftmaxGradFunctor<Context>::operator()(const Context& context, const Tensor& y,
                                             const Tensor& dy, Tensor* dx) const {
  ArgumentCheck check(context, options_.log ? "log_softmax_grad" : "softmax_grad");
  check.Input("y", y).FloatOrHalf();
  check.Input("dy", dy).Like(y);
  const SoftmaxLines lines = LinesAlong(check.Axis(options_.axis, y), y.shape());
  check.Output("dx", dx, y.dtype(), y.shape(), {.lod = y.lod(), .in_place = {&y, &dy}});
  if (y.numel() > 0) detail::SoftmaxGrad(context, lines, options_.log, y, dy, dx);
}

SCULL_INSTANTIATE_FUNCTOR(SoftmaxFunctor);
SCULL_INSTANTIATE_FUNCTOR(SoftmaxGradFunctor);

void detail::Softmax(const CpuContext& context, SoftmaxLines lines, bool log, const Tensor& x,
                     Tensor* y) {
  VisitFloat(x.dtype(), [&]<typename T>() {
    const auto& kernels = jit::Get<jit::SoftmaxKernels<T>>(context);
    const SoftmaxArrays<T> arrays{x.data<T>(), nullptr, y->data<T>()};
    if (lines.inner == 1 && lines.length > 2 * kTile) {
      ForwardWideRows(context, kernels, lines, log, arrays);
    } else {
      Run(context, kernels.forward, lines, log, arrays);
    }
  });
}

void detail::SoftmaxGrad(const CpuContext& context, SoftmaxLines lines, bool log, const Tensor& y,
                         const Tensor& dy, Tensor* dx) {
  VisitFloat(y.dtype(), [&]<typename T>() {
    Run<T>(context, jit::Get<jit::SoftmaxKernels<T>>(context).backward, lines, log,
           {y.data<T>(), dy.data<T>(), dx->data<T>()});
  });
}

}  // namespace scull::math
