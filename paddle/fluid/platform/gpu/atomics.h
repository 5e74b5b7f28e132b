// Internal; part of device.h. Atomics on 4- and 8-byte integers, in global or shared memory. Each
// returns the old value and orders no other access. There are none for floats, whose sums would
// depend on the order of the threads.
#pragma once

#include <type_traits>

#include "paddle/fluid/platform/gpu/fault_sink.h"
#include "paddle/fluid/platform/gpu/language.h"

namespace scull::gpu {

template <typename T>
concept AtomicInteger = std::is_integral_v<T> &&(sizeof(T) == 4 || sizeof(T) == 8);

namespace detail {

// The types that the vendors' atomics take.
template <typename T>
using AtomicWord = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;

template <typename T>
__device__ __forceinline__ AtomicWord<T>* AsWord(T* address) {
  return reinterpret_cast<AtomicWord<T>*>(address);
}

}  // namespace detail

template <AtomicInteger T>
__device__ __forceinline__ T AtomicAdd(T* address, std::type_identity_t<T> value) {
  return atomicAdd(detail::AsWord(address), static_cast<detail::AtomicWord<T>>(value));
}

template <AtomicInteger T>
__device__ __forceinline__ T AtomicOr(T* address, std::type_identity_t<T> value) {
  return atomicOr(detail::AsWord(address), static_cast<detail::AtomicWord<T>>(value));
}

template <AtomicInteger T>
__device__ __forceinline__ T AtomicExchange(T* address, std::type_identity_t<T> value) {
  return atomicExch(detail::AsWord(address), static_cast<detail::AtomicWord<T>>(value));
}

// Stores `value` if the old one is `expected`.
template <AtomicInteger T>
__device__ __forceinline__ T AtomicCompareExchange(T* address, std::type_identity_t<T> expected,
                                                   std::type_identity_t<T> value) {
  using Word = detail::AtomicWord<T>;
  return atomicCAS(detail::AsWord(address), static_cast<Word>(expected), static_cast<Word>(value));
}

namespace detail {

template <bool kMax, typename T>
__device__ __forceinline__ T AtomicExtreme(T* address, T value) {
#if SCULL_GPU_CUDA
  using Word =
      std::conditional_t<std::is_signed_v<T>, std::make_signed_t<AtomicWord<T>>, AtomicWord<T>>;
  auto* word = reinterpret_cast<Word*>(address);
  return kMax ? atomicMax(word, static_cast<Word>(value))
              : atomicMin(word, static_cast<Word>(value));
#elif SCULL_GPU_HIP
  // Older HIP has no atomicMax for signed 64-bit integers.
  return kMax ? __atomic_fetch_max(address, value, __ATOMIC_RELAXED)
              : __atomic_fetch_min(address, value, __ATOMIC_RELAXED);
#else
  T old = __atomic_load_n(address, __ATOMIC_RELAXED);
  while ((kMax ? old < value : value < old) &&
         !__atomic_compare_exchange_n(address, &old, value, true, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED)) {
  }
  return old;
#endif
}

}  // namespace detail

template <AtomicInteger T>
__device__ __forceinline__ T AtomicMax(T* address, std::type_identity_t<T> value) {
  return detail::AtomicExtreme<true>(address, value);
}

template <AtomicInteger T>
__device__ __forceinline__ T AtomicMin(T* address, std::type_identity_t<T> value) {
  return detail::AtomicExtreme<false>(address, value);
}

__device__ inline void FaultSink::Report(int64_t a, int64_t b, int64_t c) const {
  if (AtomicCompareExchange(&record->message, 0, message) != 0) return;
  record->label = label;
  record->values[0] = a;
  record->values[1] = b;
  record->values[2] = c;
}

}  // namespace scull::gpu
