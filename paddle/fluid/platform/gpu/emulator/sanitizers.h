// Internal. What the emulator tells the sanitizers. Without them, these do nothing.
#pragma once

#include <cstddef>

#include "paddle/fluid/platform/gpu/back_end.h"

#if SCULL_GPU_ASAN
#include <sanitizer/asan_interface.h>
#elif SCULL_GPU_TSAN
#include <sanitizer/tsan_interface.h>
#endif

namespace scull::gpu::emulator {

// All that a thread did before Release(x) happens before all that one does after a later
// Acquire(x).
[[gnu::always_inline]] inline void Release([[maybe_unused]] void* token) {
#if SCULL_GPU_TSAN
  __tsan_release(token);
#endif
}

[[gnu::always_inline]] inline void Acquire([[maybe_unused]] void* token) {
#if SCULL_GPU_TSAN
  __tsan_acquire(token);
#endif
}

inline void Forbid([[maybe_unused]] const void* data, [[maybe_unused]] size_t bytes) {
#if SCULL_GPU_ASAN
  __asan_poison_memory_region(data, bytes);
#endif
}

inline void Permit([[maybe_unused]] const void* data, [[maybe_unused]] size_t bytes) {
#if SCULL_GPU_ASAN
  __asan_unpoison_memory_region(data, bytes);
#endif
}

}  // namespace scull::gpu::emulator
