// Internal; part of device.h. Starting kernels.
#pragma once

#include <cstdint>
#include <type_traits>

#include "paddle/fluid/platform/gpu/gpu_context.h"
#include "paddle/fluid/platform/gpu/language.h"
#include "paddle/fluid/platform/gpu/launch_limits.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::gpu {

// Queues `kernel` on the context's stream. An empty grid does nothing; a launch beyond the limits
// of launch_limits.h throws kInvalidArgument. `shared_bytes` is the size of DynamicShared().
template <typename... Params>
void Launch(const GpuContext& context, void (*kernel)(Params...), Dim3 grid, Dim3 block,
            int64_t shared_bytes, std::type_identity_t<Params>... arguments) {
  static_assert((sizeof(Params) + ... + 0) <= kMaxArgumentBytes, "too many bytes of arguments");
  void* addresses[] = {&arguments..., nullptr};
#if SCULL_GPU_EMULATED
  const auto run = [=] { kernel(arguments...); };
  const emulator::Argument described[] = {emulator::Describe(arguments)..., {}};
  const emulator::Kernel emulated{run, {described, sizeof...(Params)}};
  const void* entry = &emulated;
#else
  const void* entry = reinterpret_cast<const void*>(kernel);
#endif
  CheckAndLaunch(context, entry, grid, block, shared_bytes, addresses);
}

// The indices below `count` that fall to this thread of a one-dimensional grid:
//
//   for (int64_t i : gpu::GridStride(count)) y[i] = 2 * x[i];
class GridStride {
 public:
  struct Iterator {
    __device__ int64_t operator*() const { return index; }
    __device__ void operator++() { index += step; }
    __device__ bool operator!=(int64_t end) const { return index < end; }

    int64_t index;
    int64_t step;
  };

  __device__ explicit GridStride(int64_t count) : count_(count) {}

  __device__ Iterator begin() const {
    const int64_t threads = blockDim.x;
    return {blockIdx.x * threads + threadIdx.x, gridDim.x * threads};
  }
  __device__ int64_t end() const { return count_; }

 private:
  int64_t count_;
};

inline constexpr int kElementwiseThreads = 256;

// `wanted` blocks, or as many as keep the device full, for a kernel that strides over the rest.
inline int64_t LimitBlocks(const GpuContext& context, int64_t wanted) {
  const int64_t enough = int64_t{16} * context.multiprocessors();
  return wanted < enough ? wanted : enough;
}

// Launches a kernel that loops over GridStride(count). It is passed `arguments` and nothing else.
template <typename... Params>
void LaunchElementwise(const GpuContext& context, void (*kernel)(Params...), int64_t count,
                       std::type_identity_t<Params>... arguments) {
  Launch(context, kernel, LimitBlocks(context, CeilDiv(count, kElementwiseThreads)),
         kElementwiseThreads, 0, arguments...);
}

template <typename Body>
__global__ void __launch_bounds__(kElementwiseThreads) ForEachKernel(int64_t count, Body body) {
  for (int64_t i : GridStride(count)) body(i);
}

// Calls `body(i)` on the device for each i in [0, count). It is a struct with a __device__ call
// operator, or `[=] __device__(int64_t i) {...}`, which nvcc refuses inside a generic lambda.
template <typename Body>
void ForEach(const GpuContext& context, int64_t count, Body body) {
  LaunchElementwise(context, ForEachKernel<Body>, count, count, body);
}

}  // namespace scull::gpu
