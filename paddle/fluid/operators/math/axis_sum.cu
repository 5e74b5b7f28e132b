#include <algorithm>

#include "paddle/fluid/operators/math/detail/axis_sum.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"

namespace scull::math::detail {
namespace {

constexpr int kThreads = 256;
constexpr int kLoadsInFlight = 4;
constexpr int kLoadsPerThread = 16;

// Where sums go. The type is chosen at run time, so that partial sums need no kernels of their own.
struct Sink {
  template <typename Sum>
  __device__ void Store(int64_t i, Sum sum) const {
    if (divisor != 1) sum /= static_cast<Sum>(divisor);
    if constexpr (std::is_same_v<Sum, float>) {
      if (IsHalf(dtype)) {
        static_cast<uint16_t*>(data)[i] =
            dtype == DataType::kFloat16 ? gpu::Half(sum).bits : gpu::BFloat16(sum).bits;
        return;
      }
    }
    static_cast<Sum*>(data)[i] = sum;
  }

  void* data;
  DataType dtype;  // only matters to sums of floats, which may be stored as halves
  int64_t divisor;
};

// How one launch cuts up the axis: `team` threads add up each of its `pieces`.
struct Cut {
  int team;
  int64_t length;
  int64_t pieces;
};

// The sum of the packs at `first`, `first + step` and so on below `end`. `load` takes the index.
template <typename T, typename Load>
__device__ __forceinline__ auto SumPacks(int64_t first, int64_t step, int64_t end,
                                         const Load& load) {
  gpu::Pack<gpu::Accumulator<T>, gpu::kPackSize<T>> sums = {};
  for (int64_t i = first; i < end; i += kLoadsInFlight * step) {
    gpu::Pack<T> packs[kLoadsInFlight] = {};
#pragma unroll
    for (int k = 0; k < kLoadsInFlight; ++k) {
      if (i + k * step < end) packs[k] = load(i + k * step);
    }
#pragma unroll
    for (int k = 0; k < kLoadsInFlight; ++k) Accumulate(sums, packs[k]);
  }
  return sums;
}

// A team is a part of a warp, whose lanes read neighbouring packs.
template <typename T>
__global__ void __launch_bounds__(kThreads)
    SumAlongRows(AxisSum layout, Cut cut, const T* x, Sink sink) {
  constexpr int N = gpu::kPackSize<T>;
  const int member = threadIdx.x % cut.team;
  const int64_t item = int64_t{blockIdx.x} * (kThreads / cut.team) + threadIdx.x / cut.team;
  const bool active = item < layout.outer * cut.pieces;
  const T* const row = x + (active ? item / cut.pieces * layout.outer_stride : 0);
  const int64_t begin = item % cut.pieces * cut.length;
  const int64_t end = active ? gpu::Min()(begin + cut.length, layout.count) : 0;
  const auto sums = SumPacks<T>(begin + member * N, cut.team * N, end,
                                [&](int64_t i) { return LoadUpTo<N>(row + i, end - i); });
  auto sum = sums[0];
#pragma unroll
  for (int i = 1; i < N; ++i) sum += sums[i];
  sum = gpu::WarpReduce(sum, gpu::Sum(), cut.team);
  if (active && member == 0) sink.Store(item, sum);
}

// Neighbouring threads take neighbouring packs of columns, and a team meets in shared memory.
template <typename T>
__global__ void __launch_bounds__(kThreads)
    SumDownColumns(AxisSum layout, Cut cut, const T* x, Sink sink) {
  constexpr int N = gpu::kPackSize<T>;
  __shared__ gpu::Pack<gpu::Accumulator<T>, N> shared[kThreads];
  const int teams = kThreads / cut.team;
  const int member = threadIdx.x / teams;
  const int64_t item = int64_t{blockIdx.x} * teams + threadIdx.x % teams;
  const int64_t packs = CeilDiv(layout.inner, N);
  const int64_t piece = item / packs;
  const int64_t column = item % packs * N;
  const bool active = piece < layout.outer * cut.pieces;
  const T* const top = x + (active ? piece / cut.pieces * layout.outer_stride + column : 0);
  const int64_t begin = piece % cut.pieces * cut.length;
  const int64_t end = active ? gpu::Min()(begin + cut.length, layout.count) : 0;
  auto sums = SumPacks<T>(begin + member, cut.team, end, [&](int64_t row) {
    return LoadUpTo<N>(top + row * layout.stride, layout.inner - column);
  });
  for (int half = cut.team / 2; half > 0; half /= 2) {
    if (member >= half && member < 2 * half) shared[threadIdx.x] = sums;
    __syncthreads();
    if (member < half) Accumulate(sums, shared[threadIdx.x + half * teams]);
  }
  if (!active || member != 0) return;
#pragma unroll
  for (int i = 0; i < N; ++i) {
    if (column + i < layout.inner) sink.Store(piece * layout.inner + column + i, sums[i]);
  }
}

// Teams are as large as the axis can keep busy. Down columns they leave a block at least 128
// neighbouring bytes of each row, if it is that wide.
Cut ChooseCut(const AxisSum& layout, int pack) {
  const int64_t per_load = layout.along_rows() ? pack : 1;
  const int64_t across = std::min<int64_t>(PowerOfTwoFrom(CeilDiv(layout.inner, pack)), 8);
  const int64_t team =
      std::min<int64_t>(PowerOfTwoFrom(CeilDiv(layout.count, per_load * kLoadsInFlight)),
                        layout.along_rows() ? gpu::kMinWarpSize : kThreads / across);
  const int64_t length = team * per_load * kLoadsPerThread;
  return {static_cast<int>(team), length, std::max<int64_t>(CeilDiv(layout.count, length), 1)};
}

template <typename T>
void SumPieces(const GpuContext& context, const AxisSum& layout, const T* x, Sink sink,
               Scratch& scratch) {
  using Sum = gpu::Accumulator<T>;
  const Cut cut = ChooseCut(layout, gpu::kPackSize<T>);
  const AxisSum rest = {layout.outer, cut.pieces, layout.inner};
  Sum* const partial = cut.pieces > 1 ? scratch.Take<Sum>(rest.outer * rest.outer_stride) : nullptr;
  const int64_t teams = layout.outer * cut.pieces * CeilDiv(layout.inner, gpu::kPackSize<T>);
  gpu::Launch(context, layout.along_rows() ? &SumAlongRows<T> : &SumDownColumns<T>,
              CeilDiv(teams * cut.team, kThreads), kThreads, 0, layout, cut, x,
              cut.pieces > 1 ? Sink{partial, DataType::kFloat32, 1} : sink);
  if (cut.pieces > 1) SumPieces<Sum>(context, rest, partial, sink, scratch);
}

}  // namespace

void SumAxis(const GpuContext& context, const AxisSum& layout, const Tensor& x, Tensor* sums) {
  Scratch scratch(context);
  const Sink sink = {sums->raw_data(), sums->dtype(), layout.mean ? layout.count : 1};
  VisitGpuNumber(x.dtype(), [&]<typename T>() {
    SumPieces(context, layout, reinterpret_cast<const Wrapping<T>*>(x.raw_data()), sink, scratch);
  });
}

}  // namespace scull::math::detail
