#include "paddle/fluid/operators/math/detail/elementwise_gpu.h"

namespace scull::math::detail {
namespace {

// A thread takes one pack of the innermost loop, whose elements share the cost of finding it.
template <typename T, typename Out>
__global__ void __launch_bounds__(gpu::kElementwiseThreads)
    CombinePacks(BinaryOp op, Broadcast broadcast, int64_t packs, const T* x, const T* y,
                 Out* out) {
  constexpr int N = gpu::kPackSize<T>;
  const Broadcast::Loop across = broadcast.loops[0];
  const int64_t packs_per_row = CeilDiv(across.size, N);
  for (int64_t item : gpu::GridStride(packs)) {
    const int64_t row = item / packs_per_row;
    const int64_t column = (item - row * packs_per_row) * N;
    const int64_t count = across.size - column;
    const Broadcast::Offsets at = broadcast.At(row, /*first=*/1);
    const auto b = LoadOperand<N>(y + at[kY], across.strides[kY], column, count);
    const auto a =
        op == BinaryOp::kSecond ? b : LoadOperand<N>(x + at[kX], across.strides[kX], column, count);
    StoreUpTo(out + at[kOut] + column, count, Apply<Out>(op, a, b));
  }
}

// These need many registers, which would slow the others down if they shared a kernel.
template <typename T>
__global__ void __launch_bounds__(gpu::kElementwiseThreads)
    CombineCostly(BinaryOp op, Broadcast broadcast, int64_t count, const T* x, const T* y, T* out,
                  gpu::FaultSink faults) {
  for (int64_t i : gpu::GridStride(count)) {
    const Broadcast::Offsets at = broadcast.At(i);
    const gpu::Pack<T, 1> a = {{x[at[kX]]}};
    const gpu::Pack<T, 1> b = {{y[at[kY]]}};
    if constexpr (std::is_integral_v<T>) {
      if (Divides(op) && b[0] == 0) faults.Report();
    }
    out[at[kOut]] = ApplyOneOf<T>(CostlyOps<gpu::Accumulator<T>>(), op, a, b)[0];
  }
}

template <typename T>
__global__ void __launch_bounds__(gpu::kElementwiseThreads)
    ApplyAffine(Affine<gpu::Accumulator<T>> map, const T* x, T* y, int64_t count) {
  constexpr int N = gpu::kPackSize<T>;
  for (int64_t item : gpu::GridStride(CeilDiv(count, N))) {
    const int64_t first = item * N;
    gpu::Pack<T, N> pack = LoadUpTo<N>(x + first, count - first);
#pragma unroll
    for (int i = 0; i < N; ++i) {
      pack[i] = gpu::Narrow<T>(map.scale * (gpu::Widen(pack[i]) + map.before) + map.after);
    }
    StoreUpTo(y + first, count - first, pack);
  }
}

template <typename T, typename Out>
void LaunchPacks(const GpuContext& context, BinaryOp op, const Broadcast& broadcast,
                 const Tensor& x, const Tensor& y, Tensor* out) {
  const int64_t packs = broadcast.Count(1) * CeilDiv(broadcast.loops[0].size, gpu::kPackSize<T>);
  gpu::LaunchElementwise(context, CombinePacks<T, Out>, packs, op, broadcast, packs,
                         reinterpret_cast<const T*>(x.raw_data()),
                         reinterpret_cast<const T*>(y.raw_data()),
                         reinterpret_cast<Out*>(out->raw_data()));
}

}  // namespace

void Combine(const GpuContext& context, BinaryOp op, const Broadcast& broadcast, const Tensor& x,
             const Tensor& y, Tensor* out) {
  if (x.dtype() == DataType::kBool) {
    return LaunchPacks<BoolByte, BoolByte>(context, op, broadcast, x, y, out);
  }
  VisitGpuNumber(x.dtype(), [&]<typename T>() {
    if (Compares(op)) return LaunchPacks<T, BoolByte>(context, op, broadcast, x, y, out);
    if (!CostlyOps<gpu::Accumulator<T>>::Has(op)) {
      return LaunchPacks<T, T>(context, op, broadcast, x, y, out);
    }
    gpu::LaunchElementwise(context, CombineCostly<T>, out->numel(), op, broadcast, out->numel(),
                           x.matrix<T>().data, y.matrix<T>().data, out->matrix<T>().data,
                           context.Faults(kDivisionByZero));
  });
}

void Scale(const GpuContext& context, const ScaleOptions& options, const Tensor& x, Tensor* y) {
  VisitGpuNumber(x.dtype(), [&]<typename T>() {
    using W = Wrapping<T>;
    gpu::LaunchElementwise(context, ApplyAffine<W>, CeilDiv(x.numel(), gpu::kPackSize<T>),
                           Affine<gpu::Accumulator<W>>(options),
                           reinterpret_cast<const W*>(x.data<T>()),
                           reinterpret_cast<W*>(y->data<T>()), x.numel());
  });
}

}  // namespace scull::math::detail
