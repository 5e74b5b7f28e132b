// Internal, for .cu files: copies in the widest words that the addresses allow.
#pragma once

#include <cstddef>
#include <cstdint>

#include "paddle/fluid/platform/gpu/device.h"

namespace scull::math::detail {

inline constexpr int64_t kWidestWord = 16;

// The size of the widest word that divides each of these addresses, sizes and strides.
template <typename... Values>
int64_t WordBytes(Values... values) {
  const auto bits = [](auto value) {
    if constexpr (std::is_pointer_v<decltype(value)>) {
      return static_cast<int64_t>(reinterpret_cast<intptr_t>(value));
    } else {
      return static_cast<int64_t>(value);
    }
  };
  const int64_t all = (bits(values) | ... | kWidestWord);
  return all & -all;
}

// Calls `visit.template operator()<Word>()` with a plain type of that size and alignment.
template <typename Visitor>
void VisitWord(int64_t bytes, const Visitor& visit) {
  if (bytes == 1) return visit.template operator()<uint8_t>();
  if (bytes == 2) return visit.template operator()<uint16_t>();
  if (bytes == 4) return visit.template operator()<uint32_t>();
  if (bytes == 8) return visit.template operator()<uint64_t>();
  visit.template operator()<gpu::Pack<uint32_t>>();
}

// With no `from` it writes zeros, and with no `to` it does nothing.
struct WordMove {
  const std::byte* from = nullptr;
  std::byte* to = nullptr;
};

inline constexpr int kMoveThreads = 256;
inline constexpr int kWordsPerThread = 4;

constexpr int64_t MoveBlocks(int64_t words) {
  return CeilDiv(words, kMoveThreads * kWordsPerThread);
}

// Does that block's share of the moves `locate(i)`, for i below `words`. A thread starts all its
// loads before its first store, which keeps enough of them in flight even if words are small.
template <typename Word, typename Locate>
__device__ __forceinline__ void MoveWords(int64_t block, int64_t words, const Locate& locate) {
  Word values[kWordsPerThread] = {};
  std::byte* targets[kWordsPerThread];
#pragma unroll
  for (int k = 0; k < kWordsPerThread; ++k) {
    const int64_t i = (block * kWordsPerThread + k) * kMoveThreads + threadIdx.x;
    const WordMove move = i < words ? locate(i) : WordMove();
    if (move.from != nullptr) values[k] = *reinterpret_cast<const Word*>(move.from);
    targets[k] = move.to;
  }
#pragma unroll
  for (int k = 0; k < kWordsPerThread; ++k) {
    if (targets[k] != nullptr) *reinterpret_cast<Word*>(targets[k]) = values[k];
  }
}

}  // namespace scull::math::detail
