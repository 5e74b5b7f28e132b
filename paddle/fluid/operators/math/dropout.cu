#include "paddle/fluid/operators/math/detail/dropout.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"

namespace scull::math::detail {
namespace {

// A thread takes one block of the stream, and its elements a pack at a time.
template <typename T>
__global__ void MaskBlocks(DropoutMask mask, Matrix<const T> x, Matrix<T> y) {
  constexpr int N = gpu::kPackSize<T>;
  const auto factor = static_cast<gpu::Accumulator<T>>(mask.factor);
  const int64_t count = x.rows * x.columns;
  for (const int64_t block : gpu::GridStride(CeilDiv(count, kDrawsPerBlock))) {
    const RandomBits bits = mask.stream[block];
    const auto masked = [&](T value, int k) {
      const auto draw = static_cast<uint16_t>((k < 4 ? bits.low : bits.high) >> k % 4 * 16);
      return gpu::Narrow<T>(gpu::Widen(value) * (draw < mask.threshold ? 0 : factor));
    };
    const int64_t first = block * kDrawsPerBlock;
    if (x.rows > 1) {
      for (int k = 0; k < kDrawsPerBlock && first + k < count; ++k) {
        const int64_t row = (first + k) / x.columns;
        const int64_t column = first + k - row * x.columns;
        y[row][column] = masked(x[row][column], k);
      }
      continue;
    }
#pragma unroll
    for (int k = 0; k < kDrawsPerBlock; k += N) {
      if (first + k >= count) break;
      gpu::Pack<T> values = LoadUpTo<N>(x.data + first + k, count - first - k);
#pragma unroll
      for (int i = 0; i < N; ++i) values[i] = masked(values[i], k + i);
      StoreUpTo(y.data + first + k, count - first - k, values);
    }
  }
}

}  // namespace

void ApplyMask(const GpuContext& context, const DropoutMask& mask, const Tensor& x, Tensor* y) {
  VisitGpuFloat(x.dtype(), [&]<typename T>() {
    const bool joined = x.contiguous() && y->contiguous();
    gpu::LaunchElementwise(context, MaskBlocks<T>, CeilDiv(x.numel(), kDrawsPerBlock), mask,
                           Runs(x.matrix<T>(), joined), Runs(y->matrix<T>(), joined));
  });
}

}  // namespace scull::math::detail
