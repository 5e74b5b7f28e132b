// Internal, for .cu files: kernels in which a thread takes a pack of one pixel's channels.
#pragma once

#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/planes.h"

namespace scull::math::detail {

// Calls `launch.template operator()<T, N>(from, to)` with the Pixels of both tensors. N is the size
// of the widest pack if their channels consist of such, and else 1.
template <typename Launch>
void VisitPixelPacks(const Tensor& source, Tensor* target, int64_t channels, const Launch& launch) {
  VisitGpuFloat(source.dtype(), [&]<typename T>() {
    const Matrix<const T> from = Pixels(source.matrix<T>(), channels);
    const Matrix<T> to = Pixels(target->matrix<T>(), channels);
    if (RowsArePacks<gpu::kPackSize<T>>(from, to)) {
      launch.template operator()<T, gpu::kPackSize<T>>(from, to);
    } else {
      launch.template operator()<T, 1>(from, to);
    }
  });
}

template <typename T, int N>
__device__ __forceinline__ void StoreNarrowed(T* to,
                                              const gpu::Pack<gpu::Accumulator<T>, N>& values) {
  gpu::Pack<T, N> pack;
#pragma unroll
  for (int i = 0; i < N; ++i) pack[i] = gpu::Narrow<T>(values[i]);
  gpu::StorePack(to, pack);
}

}  // namespace scull::math::detail
