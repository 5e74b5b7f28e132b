// Internal, for GPU sources: the dot product of four signed bytes.
#pragma once

#include <cstdint>

#include "paddle/fluid/platform/gpu/language.h"

namespace scull::gpu {

// sum + the products of a's bytes with b's. The caller sees to it that this fits.
__device__ __forceinline__ int32_t ByteDot(int32_t a, int32_t b, int32_t sum) {
#if SCULL_GPU_CUDA
  return __dp4a(a, b, sum);
#elif defined(__gfx906__) || defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || \
    defined(__gfx950__) || defined(__gfx1030__) || defined(__gfx1031__) || defined(__gfx1032__)
  return __builtin_amdgcn_sdot4(a, b, sum, /*clamp=*/false);
#elif defined(__GFX11__) || defined(__GFX12__)
  return __builtin_amdgcn_sudot4(/*signed=*/true, a, /*signed=*/true, b, sum, /*clamp=*/false);
#else
  for (int shift = 0; shift < 32; shift += 8)
    sum += static_cast<int8_t>(a >> shift) * static_cast<int8_t>(b >> shift);
  return sum;
#endif
}

}  // namespace scull::gpu
