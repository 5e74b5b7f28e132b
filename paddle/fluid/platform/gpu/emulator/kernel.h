// Internal. What passes between a kernel and the emulator that runs it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "paddle/fluid/platform/function_ref.h"
#include "paddle/fluid/platform/gpu/back_end.h"

// Storage that belongs to the running block. One runs at a time, except under ThreadSanitizer,
// where two host threads run blocks so that it sees races between them.
#if SCULL_GPU_TSAN
#define SCULL_BLOCK_LOCAL thread_local
#else
#define SCULL_BLOCK_LOCAL
#endif

namespace scull::gpu::emulator {

// Where to look for host pointers in a kernel's argument.
struct Argument {
  bool is_pointer = false;
  size_t words = 0;  // of a struct that may hold pointers
};

template <typename T>
Argument Describe([[maybe_unused]] T& argument) {
  static_assert(std::is_trivially_copy_constructible_v<T>, "arguments are copied as bytes");
#if __has_builtin(__builtin_clear_padding)
  if constexpr (std::is_class_v<T> && std::is_trivially_copyable_v<T> &&
                alignof(T) >= alignof(void*)) {
    __builtin_clear_padding(&argument);  // it may hold a stale address
    return {.words = sizeof(T) / sizeof(void*)};
  }
#endif
  return {.is_pointer = std::is_pointer_v<T>};
}

// Refers to a lambda that holds a kernel and its arguments. A graph keeps a copy of those bytes.
struct Closure {
  template <typename Lambda>
  Closure(const Lambda& lambda)  // NOLINT(google-explicit-constructor)
      : data(&lambda),
        bytes(sizeof(lambda)),
        call([](const void* target) { (*static_cast<const Lambda*>(target))(); }) {}

  void operator()() const { call(data); }

  const void* data;
  size_t bytes;
  void (*call)(const void* data);
};

struct Kernel {
  Closure run;  // one thread
  std::span<const Argument> arguments;
};

struct Index {
  unsigned x, y, z;
};

// The running thread's view.
inline SCULL_BLOCK_LOCAL Index thread_index, block_index, block_size, grid_size;
inline SCULL_BLOCK_LOCAL int warp_size;
inline SCULL_BLOCK_LOCAL void* dynamic_shared;

// Each of these lets other threads run until those that it waits for have arrived.
void SyncBlock(const char* file, int line);
void SyncWarp(int width);
uint64_t Shuffle(uint64_t value, int lane_in_group, int width);
uint64_t Ballot(bool predicate);
// Calls `combine` once for the group, with each lane's `value`, and returns true; or returns false
// if some lane is missing. One switch for each lane, where a reduction by shuffles takes five or
// six.
bool CombineLanes(void* value, int width, FunctionRef<void(void* const* values)> combine);

// Stops the kernel; its launch throws kInvalidArgument.
[[noreturn]] void FailLaunch(const char* problem);

// Fails the launch unless its blocks are one row of that many threads.
void ExpectBlockOf(int threads);

}  // namespace scull::gpu::emulator
