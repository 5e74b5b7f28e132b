#include "paddle/fluid/operators/math/detail/elementwise_gpu.h"
#include "paddle/fluid/operators/math/detail/where.h"

namespace scull::math::detail {
namespace {

// A thread takes one pack of the innermost loop. A null operand stands for zeros.
template <typename T>
__global__ void __launch_bounds__(gpu::kElementwiseThreads)
    SelectPacks(Selection loops, int64_t packs, const BoolByte* condition, const T* x, const T* y,
                T* out) {
  constexpr int N = gpu::kPackSize<T>;
  const Selection::Loop across = loops.loops[0];
  const int64_t packs_per_row = CeilDiv(across.size, N);
  for (int64_t item : gpu::GridStride(packs)) {
    const int64_t row = item / packs_per_row;
    const int64_t column = (item - row * packs_per_row) * N;
    const int64_t count = across.size - column;
    const Selection::Offsets at = loops.At(row, /*first=*/1);
    const auto holds =
        LoadOperand<N>(condition + at[kCondition], across.strides[kCondition], column, count);
    gpu::Pack<T, N> a = {};
    gpu::Pack<T, N> b = {};
    if (x != nullptr) a = LoadOperand<N>(x + at[kX], across.strides[kX], column, count);
    if (y != nullptr) b = LoadOperand<N>(y + at[kY], across.strides[kY], column, count);
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (holds[i] != 0) b[i] = a[i];
    }
    StoreUpTo(out + at[kOut] + column, count, b);
  }
}

}  // namespace

void Select(const GpuContext& context, const Tensor& condition, const Tensor& x, const Tensor& y,
            Tensor* out) {
  if (out->numel() == 0) return;
  const Selection loops = BroadcastLoops(out->shape(), x, y, *out, condition);
  VisitBits(out->dtype(), [&]<typename T>() {
    const int64_t packs = loops.Count(1) * CeilDiv(loops.loops[0].size, gpu::kPackSize<T>);
    gpu::LaunchElementwise(context, SelectPacks<T>, packs, loops, packs,
                           reinterpret_cast<const BoolByte*>(condition.raw_data()),
                           reinterpret_cast<const T*>(x.raw_data()),
                           reinterpret_cast<const T*>(y.raw_data()),
                           reinterpret_cast<T*>(out->raw_data()));
  });
}

}  // namespace scull::math::detail
