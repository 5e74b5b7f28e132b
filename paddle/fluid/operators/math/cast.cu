#include "paddle/fluid/operators/math/detail/cast.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"

namespace scull::math::detail {
namespace {

constexpr int kPack = 4;

// Does nothing unless y's type is To.
template <typename To, typename From>
__device__ __forceinline__ void StoreIf(DataType dtype, const gpu::Pack<From, kPack>& pack, void* y,
                                        int64_t first, int64_t count) {
  constexpr DataType kTo = kDataTypeOf<To>;
  if (dtype != kTo) return;
  gpu::Pack<To, kPack> converted;
#pragma unroll
  for (int i = 0; i < kPack; ++i) converted[i] = Convert<To>(pack[i]);
  StoreUpTo(static_cast<To*>(y) + first, count, converted);
}

template <typename From, typename... To>
__device__ __forceinline__ void StoreAs(TypeList<To...> /*types*/, DataType dtype,
                                        const gpu::Pack<From, kPack>& pack, void* y, int64_t first,
                                        int64_t count) {
  (StoreIf<To>(dtype, pack, y, first, count), ...);
}

// y's type is chosen at run time, which makes ten kernels of a hundred.
template <typename From>
__global__ void __launch_bounds__(gpu::kElementwiseThreads)
    CastPacks(const From* x, DataType dtype, void* y, int64_t count) {
  for (int64_t item : gpu::GridStride(CeilDiv(count, kPack))) {
    const int64_t first = item * kPack;
    StoreAs(EveryType(), dtype, LoadUpTo<kPack>(x + first, count - first), y, first, count - first);
  }
}

}  // namespace

void Cast(const GpuContext& context, const Tensor& x, Tensor* y) {
  EveryType::Visit(x.dtype(), [&]<typename From>() {
    gpu::LaunchElementwise(context, CastPacks<From>, CeilDiv(x.numel(), kPack), x.data<From>(),
                           y->dtype(), y->raw_data(), x.numel());
  });
}

}  // namespace scull::math::detail
