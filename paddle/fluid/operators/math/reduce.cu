#include <algorithm>

#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/reduce.h"

namespace scull::math::detail {
namespace {

constexpr int kThreads = 256;
constexpr int kLoadsInFlight = 8;
constexpr int kLoadsPerThread = 32;

// An extreme and its position, or a product.
template <typename V>
struct Candidate {
  V value;
  int64_t index;
};

template <typename V>
struct Merge {
  __device__ Candidate<V> operator()(const Candidate<V>& a, const Candidate<V>& b) const {
    if (op == BinaryOp::kMultiply) return {Evaluate<BinaryOp::kMultiply>(a.value, b.value), 0};
    const bool b_wins =
        b.index < a.index ? !Beats(op, a.value, b.value) : Beats(op, b.value, a.value);
    return {b_wins ? b.value : a.value, b_wins ? b.index : a.index};
  }

  BinaryOp op;
};

// Candidates in memory. Either array may be null, but for the values of an input, whose indices are
// then their positions.
template <typename T>
struct Candidates {
  T* values;
  int64_t* indices;
};

// How one launch cuts up the axis: `team` threads fold each of its `pieces`.
struct Cut {
  int team;
  int64_t length;
  int64_t pieces;
};

// Neighbouring threads read neighbouring elements: along rows they are a team, and down columns
// they are of different teams.
template <typename T>
__global__ void __launch_bounds__(kThreads)
    FoldPieces(BinaryOp op, AxisSum layout, Cut cut, Candidates<const T> in, Candidates<T> out) {
  using V = gpu::Accumulator<T>;
  __shared__ Candidate<V> shared[kThreads];
  const int thread = static_cast<int>(threadIdx.x);
  const int teams = kThreads / cut.team;
  const int spacing = layout.along_rows() ? 1 : teams;
  const int member = thread / spacing % cut.team;
  const int64_t item =
      int64_t{blockIdx.x} * teams + (layout.along_rows() ? thread / cut.team : thread % teams);
  const int64_t piece = item / layout.inner;
  const bool active = piece < layout.outer * cut.pieces;
  const int64_t top = piece / cut.pieces * layout.outer_stride + item % layout.inner;
  const int64_t begin = piece % cut.pieces * cut.length;
  const int64_t end = active ? gpu::Min()(begin + cut.length, layout.count) : 0;

  const Merge<V> merge = {op};
  Candidate<V> best = {IdentityOf<V>(op), INT64_MAX};
  for (int64_t first = begin + member; first < end; first += int64_t{kLoadsInFlight} * cut.team) {
    V values[kLoadsInFlight] = {};
#pragma unroll
    for (int i = 0; i < kLoadsInFlight; ++i) {
      const int64_t k = first + int64_t{i} * cut.team;
      if (k < end) values[i] = gpu::Widen(in.values[top + k * layout.stride]);
    }
#pragma unroll
    for (int i = 0; i < kLoadsInFlight; ++i) {
      const int64_t k = first + int64_t{i} * cut.team;
      if (k < end) best = merge(best, {values[i], k});
    }
  }
  if (layout.along_rows()) {
    best = gpu::WarpReduce(best, merge, cut.team);
  } else {
    for (int half = cut.team / 2; half > 0; half /= 2) {
      if (member >= half && member < 2 * half) shared[thread] = best;
      __syncthreads();
      if (member < half) best = merge(best, shared[thread + half * spacing]);
    }
  }
  if (!active || member != 0) return;
  if (out.values != nullptr) out.values[item] = gpu::Narrow<T>(best.value);
  if (out.indices == nullptr) return;
  out.indices[item] =
      in.indices != nullptr ? in.indices[top + best.index * layout.stride] : best.index;
}

// Teams are as large as the axis can keep busy, while a warp still reads whole rows of columns.
Cut ChooseCut(const AxisSum& layout) {
  const int64_t across = std::min<int64_t>(PowerOfTwoFrom(layout.inner), gpu::kMinWarpSize);
  const int64_t team = std::min(PowerOfTwoFrom(CeilDiv(layout.count, kLoadsInFlight)),
                                layout.along_rows() ? gpu::kMinWarpSize : kThreads / across);
  const int64_t length = team * kLoadsPerThread;
  return {static_cast<int>(team), length, std::max<int64_t>(CeilDiv(layout.count, length), 1)};
}

template <typename T>
void Fold(const GpuContext& context, BinaryOp op, const AxisSum& layout, Candidates<const T> in,
          Candidates<T> out, Scratch& scratch) {
  const Cut cut = ChooseCut(layout);
  const int64_t items = layout.outer * cut.pieces * layout.inner;
  Candidates<T> partial = out;
  if (cut.pieces > 1) {
    partial.values = scratch.Take<T>(items);
    if (out.indices != nullptr) partial.indices = scratch.Take<int64_t>(items);
  }
  gpu::Launch(context, FoldPieces<T>, CeilDiv(items * cut.team, kThreads), kThreads, 0, op, layout,
              cut, in, partial);
  if (cut.pieces == 1) return;
  Fold<T>(context, op, {layout.outer, cut.pieces, layout.inner}, {partial.values, partial.indices},
          out, scratch);
}

template <typename T>
__global__ void __launch_bounds__(gpu::kElementwiseThreads, 1)
    SpreadProducts(Products products, int64_t count, const T* x, const T* dy, T* dx) {
  for (int64_t product : gpu::GridStride(count)) SpreadOverFactors(products, product, x, dy, dx);
}

}  // namespace

void FoldAxis(const GpuContext& context, BinaryOp op, const AxisSum& layout, const Tensor& x,
              Tensor* y) {
  Scratch scratch(context);
  VisitGpuNumber(x.dtype(), [&]<typename T>() {
    Fold<T>(context, op, layout, {x.data<T>(), nullptr}, {y->data<T>(), nullptr}, scratch);
  });
}

void FindExtremes(const GpuContext& context, BinaryOp op, const AxisSum& layout, const Tensor& x,
                  int64_t* indices) {
  Scratch scratch(context);
  VisitGpuNumber(x.dtype(), [&]<typename T>() {
    Fold<T>(context, op, layout, {x.data<T>(), nullptr}, {nullptr, indices}, scratch);
  });
}

void ProductGrad(const GpuContext& context, const Products& products, const Tensor& x,
                 const Tensor& dy, Tensor* dx) {
  VisitGpuFloat(x.dtype(), [&]<typename T>() {
    gpu::LaunchElementwise(context, SpreadProducts<T>, dy.numel(), products, dy.numel(),
                           x.data<T>(), dy.data<T>(), dx->data<T>());
  });
}

}  // namespace scull::math::detail
