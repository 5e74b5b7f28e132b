#include "paddle/fluid/operators/math/detail/sequence_runs_gpu.h"
#include "paddle/fluid/operators/math/detail/sequence_scale.h"

namespace scull::math::detail {
namespace {

template <typename T, int N>
__global__ void __launch_bounds__(gpu::kElementwiseThreads)
    Scale(RowOffsets offsets, Matrix<const T> x, const T* scales, Matrix<T> out) {
  const auto scale_run = [&](int64_t sequence, int64_t begin, int64_t end, int64_t pack) {
    const auto scale = gpu::Widen(scales[sequence]);
    // All loads come first: as `out` may be x, the compiler cannot move them past a store.
    gpu::Pack<T, N> values[kRunRows] = {};
#pragma unroll
    for (int k = 0; k < kRunRows; ++k) {
      if (begin + k < end) values[k] = gpu::LoadPack<N>(x[begin + k] + pack * N);
    }
#pragma unroll
    for (int k = 0; k < kRunRows; ++k) {
#pragma unroll
      for (int i = 0; i < N; ++i) values[k][i] = gpu::Narrow<T>(gpu::Widen(values[k][i]) * scale);
      if (begin + k < end) gpu::StorePack(out[begin + k] + pack * N, values[k]);
    }
  };
  ForEachRunAndPack(offsets, x.columns / N, scale_run);
}

}  // namespace

void ScaleSequences(const GpuContext& context, const RowOffsets& offsets, const Tensor& x,
                    const Tensor& scales, Tensor* out) {
  VisitGpuFloat(x.dtype(), [&]<typename T>() {
    constexpr int kSize = gpu::kPackSize<T>;
    const Matrix<const T> from = StepRows<T>(x);
    const Matrix<T> to = StepRows<T>(*out);
    const bool packed = RowsArePacks<kSize>(from, to);
    gpu::LaunchElementwise(context, packed ? Scale<T, kSize> : Scale<T, 1>,
                           RunThreads(offsets, to.columns / (packed ? kSize : 1)), offsets, from,
                           scales.data<T>(), to);
  });
}

}  // namespace scull::math::detail
