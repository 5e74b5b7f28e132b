// Internal. The controls of the GPU emulator, for tests and for stand-ins of vendor libraries. Only
// builds with SCULL_GPU_EMULATED define them.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace scull::gpu::emulator {

// The order in which blocks, warps and lanes get their turn. A correct kernel does not care.
enum class Order { kForward, kReverse, kShuffled };

struct Options {
  int warp_size = 32;  // or 64
  Order order = Order::kForward;
  int seed = 1;  // for kShuffled
  int devices = 1;
};

// What a new GpuContext takes, and keeps for life. At first that is what SCULL_EMU_WARP_SIZE,
// SCULL_EMU_ORDER, SCULL_EMU_SEED and SCULL_EMU_DEVICES say.
Options CurrentOptions();

// Overrides them for the contexts that this thread makes within its scope.
class ScopedOptions {
 public:
  explicit ScopedOptions(const Options& options);
  ScopedOptions(const ScopedOptions&) = delete;
  ScopedOptions& operator=(const ScopedOptions&) = delete;
  ~ScopedOptions();

 private:
  Options options_;
  const Options* outer_;
};

// Lets this thread read and write device memory, as a vendor's library would. Other threads' GPU
// work waits meanwhile. Throws kInvalidArgument if one of `operands` points to host memory.
class DeviceAccess {
 public:
  DeviceAccess(std::initializer_list<const void*> operands = {});
  DeviceAccess(const DeviceAccess&) = delete;
  DeviceAccess& operator=(const DeviceAccess&) = delete;
  ~DeviceAccess();
};

}  // namespace scull::gpu::emulator
