#include "paddle/fluid/operators/math/detail/elementwise.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"

namespace scull::math::detail {
namespace {

struct Add {
  template <typename V>
  __device__ static V Apply(V x, V y) {
    return static_cast<V>(static_cast<Wrapping<V>>(x) + static_cast<Wrapping<V>>(y));
  }
};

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
template <typename Op, typename T>
__global__ void __launch_bounds__(gpu::kElementwiseThreads)
    CombinePacks(Broadcast broadcast, int64_t packs, const T* x, const T* y, T* out) {
  constexpr int N = gpu::kPackSize<T>;
  const Broadcast::Loop across = broadcast.loops[0];
  const int64_t packs_per_row = CeilDiv(across.size, N);
  for (int64_t item : gpu::GridStride(packs)) {
    const int64_t row = item / packs_per_row;
    const int64_t column = (item - row * packs_per_row) * N;
    const int64_t count = across.size - column;
    const Broadcast::Offsets at = broadcast.At(row, /*first=*/1);
    const auto a = LoadOperand<N>(x + at[kX], across.strides[kX], column, count);
    const auto b = LoadOperand<N>(y + at[kY], across.strides[kY], column, count);
    gpu::Pack<T, N> c;
#pragma unroll
    for (int i = 0; i < N; ++i)
      c[i] = gpu::Narrow<T>(Op::Apply(gpu::Widen(a[i]), gpu::Widen(b[i])));
    StoreUpTo(out + at[kOut] + column, count, c);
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
  VisitGpuNumber(x.dtype(), [&]<typename T>() {
    const std::array kernels = {&CombinePacks<Add, T>};  // in the order of BinaryOp
    const int64_t packs = broadcast.Count(1) * CeilDiv(broadcast.loops[0].size, gpu::kPackSize<T>);
    gpu::LaunchElementwise(context, kernels[static_cast<int>(op)], packs, broadcast, packs,
                           x.matrix<T>().data, y.matrix<T>().data, out->matrix<T>().data);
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
