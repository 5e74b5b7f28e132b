#include "paddle/fluid/operators/math/detail/elementwise_gpu.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/optional_data.h"
#include "paddle/fluid/operators/math/detail/prelu.h"

namespace scull::math::detail {
namespace {

// A thread takes one pack of a row.
template <typename T>
__global__ void __launch_bounds__(gpu::kElementwiseThreads)
    BackwardPacks(PreluRows layout, const T* x, const T* alpha, const T* dy, T* dx, T* terms) {
  using V = gpu::Accumulator<T>;
  constexpr int N = gpu::kPackSize<T>;
  const int64_t packs_per_row = CeilDiv(layout.columns, N);
  for (int64_t item : gpu::GridStride(layout.rows * packs_per_row)) {
    const int64_t row = item / packs_per_row;
    const int64_t column = (item - row * packs_per_row) * N;
    const int64_t count = layout.columns - column;
    const int64_t at = row * layout.columns + column;
    const auto slopes = layout.one_per_row ? LoadOperand<N>(alpha + row % layout.slopes, 0, 0, N)
                                           : LoadUpTo<N>(alpha + column, count);
    gpu::Pack<T, N> values = LoadUpTo<N>(x + at, count);
    gpu::Pack<T, N> gradients = LoadUpTo<N>(dy + at, count);
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const V value = gpu::Widen(values[i]);
      const V gradient = gpu::Widen(gradients[i]);
      values[i] = gpu::Narrow<T>(value > 0 ? V{0} : value * gradient);
      gradients[i] = gpu::Narrow<T>(value > 0 ? gradient : gpu::Widen(slopes[i]) * gradient);
    }
    if (dx != nullptr) StoreUpTo(dx + at, count, gradients);
    if (terms != nullptr) StoreUpTo(terms + at, count, values);
  }
}

}  // namespace

void PreluBackward(const GpuContext& context, const PreluRows& layout, const Tensor& x,
                   const Tensor& alpha, const Tensor& dy, Tensor* dx, Tensor* terms) {
  VisitGpuFloat(x.dtype(), [&]<typename T>() {
    gpu::LaunchElementwise(
        context, BackwardPacks<T>, layout.rows * CeilDiv(layout.columns, gpu::kPackSize<T>), layout,
        x.data<T>(), alpha.data<T>(), dy.data<T>(), DataOrNull<T>(dx), DataOrNull<T>(terms));
  });
}

}  // namespace scull::math::detail
