// Public: DeviceContext's place() and Synchronize(). The rest is for those who write functors.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "paddle/fluid/platform/allocator.h"
#include "paddle/fluid/platform/place.h"

namespace scull {

class CpuContext;
class GpuContext;

// `rows` runs of `row_bytes` each, which start a stride of bytes apart.
struct Transfer {
  void* to;
  Place to_place;
  const void* from;
  Place from_place;
  int64_t row_bytes;
  int64_t rows = 1;
  int64_t to_stride = 0;
  int64_t from_stride = 0;
};

// What a functor runs on: a device, its way of running work, and its memory. Thread-safe.
class DeviceContext {
 public:
  DeviceContext(const DeviceContext&) = delete;
  DeviceContext& operator=(const DeviceContext&) = delete;
  virtual ~DeviceContext();

  Place place() const { return place_; }

  // Waits for all work so far, and throws what a kernel found wrong with its data meanwhile.
  virtual void Synchronize() const = 0;

  // Each end is on the host or on this device. The copy is ordered with the kernels; host memory at
  // either end is the caller's again on return.
  virtual void Copy(const Transfer& transfer) const = 0;

  // Memory on this device, for outputs. Allocations may outlive the context.
  Allocator& allocator() const { return *allocator_; }
  // Host memory for small things that are made anew in every run, such as offsets.
  Allocator& host_cache() const { return *host_cache_; }

 protected:
  explicit DeviceContext(std::shared_ptr<Allocator> allocator);

 private:
  friend class Scratch;
  struct Arenas;
  struct ArenaPool;

  Place place_;
  std::shared_ptr<Allocator> allocator_;
  std::shared_ptr<Allocator> host_cache_;
  std::unique_ptr<ArenaPool> arenas_;
};

// Temporary memory, borrowed from a context for the length of one call. Once the context has seen
// a call of that size, none of this allocates. Each Scratch belongs to one thread.
class Scratch {
 public:
  explicit Scratch(const DeviceContext& context);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  // `count` uninitialised elements on the context's device.
  template <typename T>
  T* Take(int64_t count) {
    return static_cast<T*>(TakeBytes(allocator(), count, sizeof(T)));
  }

  // The same on the host.
  template <typename T>
  std::span<T> TakeHost(int64_t count) {
    return {static_cast<T*>(TakeBytes(host_allocator(), count, sizeof(T))),
            static_cast<size_t>(count)};
  }

  // Host values where the device can read them. On the CPU that is where they are.
  template <typename T>
  const T* Upload(std::span<T> values) {
    return static_cast<const T*>(UploadBytes(values.data(), values.size_bytes()));
  }

  // For temporary tensors, which must be destroyed before the Scratch is.
  Allocator& allocator();
  Allocator& host_allocator();

 private:
  void* TakeBytes(Allocator& source, int64_t count, size_t size);
  const void* UploadBytes(const void* values, size_t bytes);

  const DeviceContext& context_;
  DeviceContext::Arenas* arenas_;
  int exceptions_;
};

}  // namespace scull
