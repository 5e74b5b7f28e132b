#include "paddle/fluid/operators/math/detail/activation_gpu.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"

namespace scull::math::detail {
namespace {

// out = op(a, b) over `packs` whole packs, and then one by one up to `count`.
template <typename T, typename Op>
__global__ void Transform(Op op, const T* a, const T* b, T* out, int64_t packs, int64_t count) {
  constexpr int kSize = gpu::kPackSize<T>;
  const auto apply = [&](T first, T second) {
    return gpu::Narrow<T>(op(gpu::Widen(first), gpu::Widen(second)));
  };
  for (const int64_t pack : gpu::GridStride(packs)) {
    auto values = gpu::LoadPack<kSize>(a + pack * kSize);
    const auto others = Op::kBinary ? gpu::LoadPack<kSize>(b + pack * kSize) : values;
    for (int i = 0; i < kSize; ++i) values[i] = apply(values[i], others[i]);
    gpu::StorePack(out + pack * kSize, values);
  }
  for (const int64_t rest : gpu::GridStride(count - packs * kSize)) {
    const int64_t i = packs * kSize + rest;
    out[i] = apply(a[i], b[i]);
  }
}

struct Forward {
  static constexpr bool kBinary = false;
  template <typename T>
  __device__ T operator()(T x, T /*same*/) const {
    return Activate(activation, x);
  }

  Activation activation;
};

struct Backward {
  static constexpr bool kBinary = true;
  template <typename T>
  __device__ T operator()(T y, T dy) const {
    return ActivationGrad(activation, y, dy);
  }

  Activation activation;
};

template <typename Op>
void Run(const GpuContext& context, Op op, const Tensor& a, const Tensor& b, Tensor* out) {
  VisitGpuFloat(a.dtype(), [&]<typename T>() {
    constexpr int kSize = gpu::kPackSize<T>;
    const bool aligned = gpu::CanPack<kSize>(a.data<T>(), kSize) &&
                         gpu::CanPack<kSize>(b.data<T>(), kSize) &&
                         gpu::CanPack<kSize>(out->data<T>(), kSize);
    const int64_t count = a.numel();
    gpu::LaunchElementwise(context, Transform<T, Op>, aligned ? CeilDiv(count, kSize) : count, op,
                           a.data<T>(), b.data<T>(), out->data<T>(), aligned ? count / kSize : 0,
                           count);
  });
}

}  // namespace

void Activate(const GpuContext& context, Activation activation, const Tensor& x, Tensor* y) {
  Run(context, Forward{activation}, x, x, y);
}

void ActivateGrad(const GpuContext& context, Activation activation, const Tensor& y,
                  const Tensor& dy, Tensor* dx) {
  Run(context, Backward{activation}, y, dy, dx);
}

}  // namespace scull::math::detail
