#include "paddle/fluid/operators/math/detail/maxouting.h"
#include "paddle/fluid/operators/math/detail/optional_data.h"
#include "paddle/fluid/operators/math/detail/planes_gpu.h"

namespace scull::math::detail {
namespace {

// With no `dout`, writes the maxima to `out`. With it, `out` is the gradient of x.
template <typename T, int N>
__global__ void __launch_bounds__(gpu::kElementwiseThreads, kFewBlocks)
    MaxOutKernel(ChannelGroups groups, const T* x, const T* dout, T* out) {
  for (const int64_t pack : gpu::GridStride(groups.outer * groups.inner / N)) {
    int64_t outer = pack * N;
    const int64_t column = PopCoordinate(outer, groups.inner);
    const int64_t first = outer * groups.size * groups.inner + column;
    gpu::Pack<T, N> maxima = gpu::LoadPack<N>(x + first);
    int64_t found[N] = {};
    for (int64_t k = 1; k < groups.size; ++k) {
      const gpu::Pack<T, N> values = gpu::LoadPack<N>(x + first + k * groups.inner);
#pragma unroll
      for (int i = 0; i < N; ++i) {
        if (!BeatsMaximum(gpu::Widen(values[i]), gpu::Widen(maxima[i]))) continue;
        maxima[i] = values[i];
        found[i] = k;
      }
    }
    if (dout == nullptr) {
      gpu::StorePack(out + pack * N, maxima);
      continue;
    }
    const gpu::Pack<T, N> gradients = gpu::LoadPack<N>(dout + pack * N);
    for (int64_t k = 0; k < groups.size; ++k) {
      gpu::Pack<T, N> routed = {};
#pragma unroll
      for (int i = 0; i < N; ++i) {
        if (found[i] == k) routed[i] = gradients[i];
      }
      gpu::StorePack(out + first + k * groups.inner, routed);
    }
  }
}

void Launch(const GpuContext& context, const ChannelGroups& groups, const Tensor& x,
            const Tensor* dout, Tensor* out) {
  VisitGpuFloat(x.dtype(), [&]<typename T>() {
    constexpr int kSize = gpu::kPackSize<T>;
    const T* const gradients = DataOrNull<T>(dout);
    const bool packed = gpu::CanPack<kSize>(x.data<T>(), groups.inner) &&
                        gpu::CanPack<kSize>(gradients) && gpu::CanPack<kSize>(out->data<T>());
    gpu::LaunchElementwise(context, packed ? MaxOutKernel<T, kSize> : MaxOutKernel<T, 1>,
                           groups.outer * groups.inner / (packed ? kSize : 1), groups, x.data<T>(),
                           gradients, out->data<T>());
  });
}

}  // namespace

void MaxOut(const GpuContext& context, const ChannelGroups& groups, const Tensor& x, Tensor* out) {
  Launch(context, groups, x, nullptr, out);
}

void MaxOutGrad(const GpuContext& context, const ChannelGroups& groups, const Tensor& x,
                const Tensor& dout, Tensor* dx) {
  Launch(context, groups, x, &dout, dx);
}

}  // namespace scull::math::detail
