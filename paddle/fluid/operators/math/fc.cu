#include "paddle/fluid/operators/math/detail/activation_gpu.h"
#include "paddle/fluid/operators/math/detail/fc.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/int8_product.h"
#include "paddle/fluid/operators/math/detail/matmul.h"

namespace scull::math::detail {
namespace {

// y = activation(y + bias), kSize columns to a thread.
template <typename T, int kSize>
__global__ void Epilogue(Matrix<T> y, const T* bias, Activation activation) {
  const int64_t packs = y.columns / kSize;
  for (const int64_t at : gpu::GridStride(y.rows * packs)) {
    const int64_t column = at % packs * kSize;
    T* const to = y[at / packs] + column;
    auto values = gpu::LoadPack<kSize>(to);
    const auto offsets =
        bias != nullptr ? gpu::LoadPack<kSize>(bias + column) : gpu::Pack<T, kSize>{};
    for (int i = 0; i < kSize; ++i) {
      const auto sum = gpu::Widen(values[i]) + gpu::Widen(offsets[i]);
      values[i] = gpu::Narrow<T>(Activate(activation, sum));
    }
    gpu::StorePack(to, values);
  }
}

}  // namespace

void Fc(const GpuContext& context, const Tensor& x, const PackedWeight& weight,
        const PackedWeight& bias, Activation activation, Tensor* y) {
  if (weight.quantized()) {
    return int8::Multiply(context, x.matrix<float>(), weight.matrix<float>(), y->matrix<float>(),
                          bias.row<float>(), activation);
  }
  VisitGpuFloat(x.dtype(), [&]<typename T>() {
    const Matrix<T> out = y->matrix<T>();
    Matmul<T>(context, x.matrix<T>(), weight.matrix<T>().Columns(0, out.columns), out);
    if (!bias.defined() && activation == Activation::kIdentity) return;
    constexpr int kSize = gpu::kPackSize<T>;
    const bool packed = out.columns % kSize == 0 && gpu::CanPack<kSize>(out.data, out.stride);
    gpu::LaunchElementwise(context, packed ? Epilogue<T, kSize> : Epilogue<T, 1>,
                           y->numel() / (packed ? kSize : 1), out, bias.row<T>(), activation);
  });
}

}  // namespace scull::math::detail
