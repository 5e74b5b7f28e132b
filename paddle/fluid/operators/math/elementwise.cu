#include "paddle/fluid/operators/math/detail/elementwise_gpu.h"

namespace scull::math::detail {
namespace {

template <int N, typename T>
__device__ __forceinline__ gpu::Pack<T, N> LoadOperand(const T* row, int64_t stride, int64_t column,
                                                       int64_t count) {
  if (stride != 0) return LoadUpTo<N>(row + column, count);
  gpu::Pack<T, N> pack;
#pragma unroll
  for (int i = 0; i < N; ++i) pack[i] = *row;
  return pack;
}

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

template <typename T>
__global__ void __launch_bounds__(gpu::kElementwiseThreads)
    MapPacks(UnaryOp op, const T* x, T* y, int64_t count) {
  constexpr int N = gpu::kPackSize<T>;
  for (int64_t item : gpu::GridStride(CeilDiv(count, N))) {
    const int64_t first = item * N;
    StoreUpTo(y + first, count - first, Apply(op, LoadUpTo<N>(x + first, count - first)));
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

}  // namespace

void Combine(const GpuContext& context, BinaryOp op, const Broadcast& broadcast, const Tensor& x,
             const Tensor& y, Tensor* out) {
  VisitType<float, double, gpu::Half, gpu::BFloat16, int32_t, int64_t, bool>(
      x.dtype(), [&]<typename T>() {
        const int64_t packs =
            broadcast.Count(1) * CeilDiv(broadcast.loops[0].size, gpu::kPackSize<T>);
        VisitType<T, bool>(out->dtype(), [&]<typename Out>() {
          gpu::LaunchElementwise(context, CombinePacks<T, Out>, packs, op, broadcast, packs,
                                 x.matrix<T>().data, y.matrix<T>().data, out->matrix<Out>().data);
        });
      });
}

void Map(const GpuContext& context, UnaryOp op, const Tensor& x, Tensor* y) {
  VisitType<float, double, gpu::Half, gpu::BFloat16, bool>(x.dtype(), [&]<typename T>() {
    gpu::LaunchElementwise(context, MapPacks<T>, CeilDiv(x.numel(), gpu::kPackSize<T>), op,
                           x.data<T>(), y->data<T>(), x.numel());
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
