// Internal; part of device.h. What the lanes of a warp do together.
//
// `width` is a power of two up to WarpSize(). It cuts the warp into groups that work on their own:
// all lanes of a group must make the same call, but other groups need not. A lane that has returned
// is not waited for, and a value taken from it is undefined.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "paddle/fluid/platform/gpu/language.h"

namespace scull::gpu {

// For sizing arrays, and blocks that must hold whole warps on every device.
inline constexpr int kMinWarpSize = 32;
inline constexpr int kMaxWarpSize = 64;

// Compilers fold it on hardware, but it is not constexpr: the emulator chooses it at run time.
__device__ __forceinline__ int WarpSize() { return SCULL_GPU_CUDA ? 32 : warpSize; }

// This thread's number in a block of any shape, its warp's number, and its number in that warp.
__device__ __forceinline__ int ThreadInBlock() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
__device__ __forceinline__ int WarpInBlock() {
  return static_cast<unsigned>(ThreadInBlock()) / WarpSize();
}
__device__ __forceinline__ int Lane() { return ThreadInBlock() & (WarpSize() - 1); }

namespace detail {

enum class Source { kIndex, kXor, kDown, kUp };

#if SCULL_GPU_CUDA
using ShuffleWord = unsigned;

__device__ __forceinline__ unsigned GroupMask(int width) {
  return width == 32 ? ~0u : ((1u << width) - 1) << (Lane() & -width);
}

template <Source kSource>
__device__ __forceinline__ unsigned Shuffle(unsigned word, int operand, int width) {
  const unsigned group = GroupMask(width);
  return kSource == Source::kIndex  ? __shfl_sync(group, word, operand, width)
         : kSource == Source::kXor  ? __shfl_xor_sync(group, word, operand, width)
         : kSource == Source::kDown ? __shfl_down_sync(group, word, operand, width)
                                    : __shfl_up_sync(group, word, operand, width);
}
#elif SCULL_GPU_HIP
using ShuffleWord = int;

template <Source kSource>
__device__ __forceinline__ int Shuffle(int word, int operand, int width) {
  return kSource == Source::kIndex  ? __shfl(word, operand, width)
         : kSource == Source::kXor  ? __shfl_xor(word, operand, width)
         : kSource == Source::kDown ? __shfl_down(word, operand, width)
                                    : __shfl_up(word, operand, width);
}
#else
using ShuffleWord = uint64_t;

template <Source kSource>
uint64_t Shuffle(uint64_t word, int operand, int width) {
  const int self = Lane() & (width - 1);
  const int source = kSource == Source::kIndex  ? operand & (width - 1)
                     : kSource == Source::kXor  ? self ^ operand
                     : kSource == Source::kDown ? self + operand
                                                : self - operand;
  return emulator::Shuffle(word, source >= 0 && source < width ? source : self, width);
}
#endif

template <Source kSource, typename T>
__device__ __forceinline__ T ShuffleValue(T value, int operand, int width) {
  static_assert(std::is_trivially_copyable_v<T>);
  ShuffleWord words[(sizeof(T) + sizeof(ShuffleWord) - 1) / sizeof(ShuffleWord)] = {};
  __builtin_memcpy(words, &value, sizeof(T));
  for (ShuffleWord& word : words) word = Shuffle<kSource>(word, operand, width);
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

}  // namespace detail

// The `value` of another lane of the group. T is any plain type, a struct too.
template <typename T>
__device__ __forceinline__ T ShuffleIndex(T value, int lane_in_group, int width = WarpSize()) {
  return detail::ShuffleValue<detail::Source::kIndex>(value, lane_in_group, width);
}

// `mask` is below `width`.
template <typename T>
__device__ __forceinline__ T ShuffleXor(T value, int mask, int width = WarpSize()) {
  return detail::ShuffleValue<detail::Source::kXor>(value, mask, width);
}

// From `distance` lanes higher. A lane with no such neighbour in its group keeps its own value.
template <typename T>
__device__ __forceinline__ T ShuffleDown(T value, int distance, int width = WarpSize()) {
  return detail::ShuffleValue<detail::Source::kDown>(value, distance, width);
}

// Likewise, from `distance` lanes lower.
template <typename T>
__device__ __forceinline__ T ShuffleUp(T value, int distance, int width = WarpSize()) {
  return detail::ShuffleValue<detail::Source::kUp>(value, distance, width);
}

// Bit i is the predicate of lane i of the whole warp.
__device__ __forceinline__ uint64_t Ballot(bool predicate) {
#if SCULL_GPU_CUDA
  return __ballot_sync(~0u, predicate);
#elif SCULL_GPU_HIP
  return __ballot(predicate);
#else
  return emulator::Ballot(predicate);
#endif
}

__device__ __forceinline__ int PopCount(uint64_t bits) { return __popcll(bits); }

// The number of the lowest bit that is set, or -1.
__device__ __forceinline__ int LowestBit(uint64_t bits) {
  return static_cast<int>(__ffsll(static_cast<long long>(bits))) - 1;
}

// A barrier for the group, which also orders its accesses to memory.
__device__ __forceinline__ void SyncWarp([[maybe_unused]] int width = WarpSize()) {
#if SCULL_GPU_CUDA
  __syncwarp(detail::GroupMask(width));
#elif SCULL_GPU_HIP
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
#else
  emulator::SyncWarp(width);
#endif
}

// Combines the group's values. `op` is commutative, so that every lane gets the same result.
template <typename T, typename Op>
__device__ __forceinline__ T WarpReduce(T value, Op op, int width = WarpSize()) {
#if SCULL_GPU_EMULATED && !SCULL_GPU_TSAN
  // The same operations as below, done by one lane for all.
  const auto butterfly = [&](void* const* values) {
    for (int mask = width / 2; mask > 0; mask /= 2) {
      for (int lane = 0; lane < width; lane = (lane + mask + 1) & ~mask) {
        T& low = *static_cast<T*>(values[lane]);
        T& high = *static_cast<T*>(values[lane | mask]);
        const T combined = op(low, high);
        high = op(high, low);
        low = combined;
      }
    }
  };
  if (emulator::CombineLanes(&value, width, butterfly)) return value;
#endif
#pragma unroll
  for (int mask = width / 2; mask > 0; mask /= 2) value = op(value, ShuffleXor(value, mask, width));
  return value;
}

}  // namespace scull::gpu
