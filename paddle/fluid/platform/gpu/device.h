// Internal. The one header that a .cu file needs to compile for CUDA, HIP and the emulator.
// block_primitives.h and device_primitives.h are apart, because CUB and rocPRIM are slow to
// compile.
#pragma once

#include "paddle/fluid/platform/gpu/atomics.h"
#include "paddle/fluid/platform/gpu/half.h"
#include "paddle/fluid/platform/gpu/language.h"
#include "paddle/fluid/platform/gpu/launch.h"
#include "paddle/fluid/platform/gpu/pack.h"
#include "paddle/fluid/platform/gpu/scalar_math.h"
#include "paddle/fluid/platform/gpu/warp.h"

namespace scull::gpu {

// The block's `shared_bytes` of Launch: uninitialised, and aligned to 16 bytes.
template <typename T>
__device__ __forceinline__ T* DynamicShared() {
#if SCULL_GPU_EMULATED
  return static_cast<T*>(emulator::dynamic_shared);
#else
  extern __shared__ __attribute__((aligned(16))) unsigned char dynamic_shared[];
  return reinterpret_cast<T*>(dynamic_shared);
#endif
}

}  // namespace scull::gpu
