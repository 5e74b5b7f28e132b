#include <algorithm>

#include "paddle/fluid/operators/math/detail/elementwise_cpu.h"
#include "paddle/fluid/operators/math/detail/numbers.h"
#include "paddle/fluid/operators/math/detail/reduce.h"
#include "paddle/fluid/operators/math/jit/reduce_kernels.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math::detail {
namespace {

// Columns whose results stay in the nearest cache.
constexpr int64_t kBand = 1024;

// Calls `body(block, result)` for each band of columns of each piece of the axis, where `result`
// is the block's first place in [outer, pieces, inner].
template <typename T, typename Body>
void ForEachBlock(const CpuContext& context, const AxisSum& layout, int64_t length, int64_t pieces,
                  const T* x, const Body& body) {
  const int64_t bands = CeilDiv(layout.inner, kBand);
  const int64_t cost = std::min(layout.count, length) * std::min(layout.inner, kBand);
  context.ParallelFor(layout.outer * pieces * bands, cost, [&](int64_t begin, int64_t end) {
    for (int64_t item = begin; item < end; ++item) {
      const int64_t piece = bands > 1 ? item / bands : item;
      const int64_t outer = pieces > 1 ? piece / pieces : piece;
      const int64_t row = (piece - outer * pieces) * length;
      const int64_t column = (item - piece * bands) * kBand;
      body(Matrix<const T>{x + outer * layout.outer_stride + row * layout.stride + column,
                           std::min(length, layout.count - row),
                           std::min(kBand, layout.inner - column), layout.stride},
           piece * layout.inner + column);
    }
  });
}

template <typename T>
T FoldRow(const jit::ReduceKernels& kernels, BinaryOp op, const T* x, int64_t count) {
  T result = IdentityOf<T>(op);
  if (op == BinaryOp::kMultiply) {
    for (int64_t k = 0; k < count; ++k) result = Evaluate<BinaryOp::kMultiply>(result, x[k]);
  } else if constexpr (std::is_same_v<T, float>) {
    result = kernels.extreme(op == BinaryOp::kMin, x, count);
  } else {
    for (int64_t k = 0; k < count; ++k) result = Beats(op, x[k], result) ? x[k] : result;
  }
  return result;
}

// A long axis is cut into pieces, so that threads can share it, and those are folded in turn.
template <typename T>
void Fold(const CpuContext& context, BinaryOp op, const AxisSum& layout, const T* x, T* y,
          Scratch& scratch) {
  const auto& kernels = jit::Get<jit::ReduceKernels>(context);
  const jit::BinaryKernel<T> combine = FindArithmetic<T>(context, op);
  const int64_t length = layout.along_rows() ? 8192 : 256;
  const int64_t pieces = std::max<int64_t>(CeilDiv(layout.count, length), 1);
  T* const partial = pieces > 1 ? scratch.Take<T>(layout.outer * pieces * layout.inner) : y;
  ForEachBlock(context, layout, length, pieces, x, [&](Matrix<const T> block, int64_t result) {
    T* const to = partial + result;
    if (layout.along_rows()) {
      *to = FoldRow(kernels, op, block.data, block.rows);
      return;
    }
    std::fill_n(to, block.columns, IdentityOf<T>(op));
    combine({to}, {block.data, block.stride}, {to, block.rows, block.columns, /*stride=*/0});
  });
  if (pieces > 1) Fold(context, op, {layout.outer, pieces, layout.inner}, partial, y, scratch);
}

template <typename T>
void FindInColumns(BinaryOp op, Matrix<const T> x, int64_t* indices) {
  T best[kBand];
  std::copy_n(x[0], x.columns, best);
  std::fill_n(indices, x.columns, 0);
  for (int64_t k = 1; k < x.rows; ++k) {
    for (int64_t i = 0; i < x.columns; ++i) {
      if (!Beats(op, x[k][i], best[i])) continue;
      best[i] = x[k][i];
      indices[i] = k;
    }
  }
}

}  // namespace

void FoldAxis(const CpuContext& context, BinaryOp op, const AxisSum& layout, const Tensor& x,
              Tensor* y) {
  Scratch scratch(context);
  VisitNumber(x.dtype(),
              [&]<typename T>() { Fold(context, op, layout, x.data<T>(), y->data<T>(), scratch); });
}

void FindExtremes(const CpuContext& context, BinaryOp op, const AxisSum& layout, const Tensor& x,
                  int64_t* indices) {
  const auto& kernels = jit::Get<jit::ReduceKernels>(context);
  const bool smallest = op == BinaryOp::kMin;
  VisitNumber(x.dtype(), [&]<typename T>() {
    const auto find = [&](Matrix<const T> block, int64_t result) {
      if constexpr (std::is_same_v<T, float>) {
        if (layout.along_rows()) {
          indices[result] = kernels.find_in_row(smallest, block.data, block.rows);
          return;
        }
        if (block.rows <= INT32_MAX) {
          return kernels.find_in_columns(smallest, block, indices + result);
        }
      }
      FindInColumns(op, block, indices + result);
    };
    ForEachBlock(context, layout, layout.count, /*pieces=*/1, x.data<T>(), find);
  });
}

void ProductGrad(const CpuContext& context, const Products& products, const Tensor& x,
                 const Tensor& dy, Tensor* dx) {
  VisitFloat(x.dtype(), [&]<typename T>() {
    context.ParallelFor(dy.numel(), 8 * products.factors.Count(), [&](int64_t begin, int64_t end) {
      for (int64_t product = begin; product < end; ++product) {
        SpreadOverFactors(products, product, x.data<T>(), dy.data<T>(), dx->data<T>());
      }
    });
  });
}

}  // namespace scull::math::detail
