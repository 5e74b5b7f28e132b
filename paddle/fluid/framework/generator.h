// Public: random numbers that depend on a seed and a counter alone, so that they are the same on
// every device and platform, and for every number of threads.
//
//   Generator generator(/*seed=*/7);
//   const RandomStream stream = generator.NextStream();  // one for each call of a kernel
//   keep[i] = ToUnitInterval(stream[i].low) < 0.9;       // in any order, on the host or a GPU
#pragma once

#include <atomic>
#include <cstdint>

#include "paddle/fluid/platform/gpu/host_device.h"
#include "paddle/fluid/platform/thread_tally.h"

namespace scull {

// Two independent, uniform words.
struct RandomBits {
  uint64_t low;
  uint64_t high;
};

// A multiple of 2^-53 in [0, 1).
SCULL_HOST_DEVICE constexpr double ToUnitInterval(uint64_t word) {
  return static_cast<double>(word >> 11) * 0x1p-53;
}

// An integer in [0, count). The chance of each is within 2^-64 of 1 / count.
SCULL_HOST_DEVICE constexpr uint64_t ToIntegerBelow(uint64_t word, uint64_t count) {
  // The upper half of their product. Not every GPU compiler has 128-bit integers.
  constexpr uint64_t kLow = 0xffffffff;
  const uint64_t cross = (word >> 32) * (count & kLow) + ((word & kLow) * (count & kLow) >> 32);
  const uint64_t carry = (word & kLow) * (count >> 32) + (cross & kLow);
  return (word >> 32) * (count >> 32) + (cross >> 32) + (carry >> 32);
}

// 2^64 draws that can be read in any order. Kernels take it by value.
struct RandomStream {
  // Philox4x32-10 (Salmon et al., 2011) of the block (index, counter) under the key `seed`.
  SCULL_HOST_DEVICE constexpr RandomBits operator[](uint64_t index) const {
    constexpr uint64_t kLow = 0xffffffff;
    uint64_t a = index & kLow, b = index >> 32, c = counter & kLow, d = counter >> 32;
    uint64_t key_low = seed & kLow, key_high = seed >> 32;
    for (int round = 0; round < 10; ++round) {
      const uint64_t first = a * 0xd2511f53;
      const uint64_t second = c * 0xcd9e8d57;
      a = (second >> 32) ^ b ^ key_low;
      b = second & kLow;
      c = (first >> 32) ^ d ^ key_high;
      d = first & kLow;
      key_low = (key_low + 0x9e3779b9) & kLow;
      key_high = (key_high + 0xbb67ae85) & kLow;
    }
    return {a | b << 32, c | d << 32};
  }

  uint64_t seed = 0;
  uint64_t counter = 0;
};

// Hands out streams that never overlap. Thread-safe. 0 is a seed like any other.
class Generator {
 public:
  explicit Generator(uint64_t seed = 0, uint64_t counter = 0) : seed_(seed), counter_(counter) {}

  RandomStream NextStream() {
    ++thread_tally.random_draws;
    return {seed_, counter_.fetch_add(1, std::memory_order_relaxed)};
  }

  // The whole state: a generator that is made from these two goes on where this one is.
  uint64_t seed() const { return seed_; }
  uint64_t counter() const { return counter_.load(std::memory_order_relaxed); }

 private:
  uint64_t seed_;
  std::atomic<uint64_t> counter_;
};

}  // namespace scull
