#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/optional_data.h"
#include "paddle/fluid/operators/math/detail/unary_math.h"

namespace scull::math::detail {
namespace {

// Does nothing unless `op` is kOp.
template <bool kSlope, UnaryOp kOp, typename V, int N>
__device__ __forceinline__ void ApplyIf(UnaryOp op, const UnaryParameters<V>& parameters,
                                        V (&values)[N]) {
  if (op != kOp) return;
#pragma unroll
  for (int i = 0; i < N; ++i) {
    if constexpr (kSlope) {
      values[i] = SlopeAt<kOp>(parameters, values[i]);
    } else {
      values[i] = ValueAt<kOp>(parameters, values[i]);
    }
  }
}

template <bool kSlope, typename V, int N, UnaryOp... kOps>
__device__ __forceinline__ void ApplyOneOf(UnaryOps<kOps...> /*ops*/, UnaryOp op,
                                           const UnaryParameters<V>& parameters, V (&values)[N]) {
  (ApplyIf<kSlope, kOps>(op, parameters, values), ...);
}

// Every thread takes the same branch, so one kernel for each type serves all the operations.
template <typename T, bool kSlope>
__global__ void __launch_bounds__(gpu::kElementwiseThreads)
    MapPacks(UnaryOp op, UnaryParameters<gpu::Accumulator<T>> parameters, const T* x,
             [[maybe_unused]] const T* dy, T* out, int64_t count) {
  using V = gpu::Accumulator<T>;
  constexpr int N = gpu::kPackSize<T>;
  for (int64_t item : gpu::GridStride(CeilDiv(count, N))) {
    const int64_t first = item * N;
    const gpu::Pack<T, N> inputs = LoadUpTo<N>(x + first, count - first);
    gpu::Pack<T, N> pack;
    if constexpr (kSlope) pack = LoadUpTo<N>(dy + first, count - first);
    V values[N];
#pragma unroll
    for (int i = 0; i < N; ++i) values[i] = gpu::Widen(inputs[i]);
    ApplyOneOf<kSlope>(UnaryOpsOf<V>(), op, parameters, values);
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if constexpr (kSlope) values[i] *= gpu::Widen(pack[i]);
      pack[i] = gpu::Narrow<T>(values[i]);
    }
    StoreUpTo(out + first, count - first, pack);
  }
}

}  // namespace

void Map(const GpuContext& context, const UnaryOptions& options, const Tensor& x, const Tensor* dy,
         Tensor* out) {
  VisitGpuNumber(x.dtype(), [&]<typename T>() {
    constexpr bool kHasSlope = !std::is_integral_v<T>;
    gpu::LaunchElementwise(context, dy != nullptr ? &MapPacks<T, kHasSlope> : &MapPacks<T, false>,
                           CeilDiv(x.numel(), gpu::kPackSize<T>), options.op,
                           UnaryParameters<gpu::Accumulator<T>>(options), x.data<T>(),
                           DataOrNull<T>(dy), out->data<T>(), x.numel());
  });
}

}  // namespace scull::math::detail
