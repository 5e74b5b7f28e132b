// Internal. As much of the CUDA language as scull's kernels use, for a host compiler.
#pragma once

#include <bit>

#include "paddle/fluid/platform/gpu/emulator/kernel.h"

#define __global__
#define __device__
#define __host__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...)
#define __shared__ static SCULL_BLOCK_LOCAL

#define threadIdx ::scull::gpu::emulator::thread_index
#define blockIdx ::scull::gpu::emulator::block_index
#define blockDim ::scull::gpu::emulator::block_size
#define gridDim ::scull::gpu::emulator::grid_size
#define warpSize ::scull::gpu::emulator::warp_size

inline void __syncthreads(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  scull::gpu::emulator::SyncBlock(file, line);
}

inline int __popcll(unsigned long long bits) { return std::popcount(bits); }
inline int __ffsll(long long bits) { return __builtin_ffsll(bits); }

template <typename T>
T atomicAdd(T* address, T value) {
  return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
}

template <typename T>
T atomicOr(T* address, T value) {
  return __atomic_fetch_or(address, value, __ATOMIC_RELAXED);
}

template <typename T>
T atomicExch(T* address, T value) {
  return __atomic_exchange_n(address, value, __ATOMIC_RELAXED);
}

template <typename T>
T atomicCAS(T* address, T expected, T value) {
  __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}
