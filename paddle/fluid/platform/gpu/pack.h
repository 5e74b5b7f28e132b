// Internal; part of device.h. Several elements moved by one instruction.
#pragma once

#include <cstdint>

#include "paddle/fluid/platform/gpu/language.h"

namespace scull::gpu {

// How many T make the widest access, of 16 bytes.
template <typename T>
inline constexpr int kPackSize = sizeof(T) < 16 ? 16 / sizeof(T) : 1;

template <typename T, int N = kPackSize<T>>
struct alignas(sizeof(T) * N) Pack {
  SCULL_HOST_DEVICE T& operator[](int i) { return values[i]; }
  SCULL_HOST_DEVICE const T& operator[](int i) const { return values[i]; }

  T values[N];
};

// Whether packs of N may start at `data`, and at every multiple of `stride` elements after it.
template <int N, typename T>
SCULL_HOST_DEVICE inline bool CanPack(const T* data, int64_t stride = 0) {
  return reinterpret_cast<uintptr_t>(data) % (sizeof(T) * N) == 0 && stride % N == 0;
}

template <int N, typename T>
__device__ __forceinline__ Pack<T, N> LoadPack(const T* data) {
#if SCULL_GPU_EMULATED
  if (!CanPack<N>(data)) emulator::FailLaunch("LoadPack from a misaligned address");
#endif
  return *reinterpret_cast<const Pack<T, N>*>(data);
}

template <typename T, int N>
__device__ __forceinline__ void StorePack(T* data, const Pack<T, N>& pack) {
#if SCULL_GPU_EMULATED
  if (!CanPack<N>(data)) emulator::FailLaunch("StorePack to a misaligned address");
#endif
  *reinterpret_cast<Pack<T, N>*>(data) = pack;
}

}  // namespace scull::gpu
