// Device memory for the platform's own tests, which do without tensors.
#pragma once

#include <functional>
#include <vector>

#include "tests/harness/device.h"

namespace scull::test {

template <typename T>
class Buffer {
 public:
  Buffer(const GpuContext& context, int64_t count)
      : context_(context), count_(count), memory_(context.allocator().Allocate(bytes())) {}
  Buffer(const GpuContext& context, const std::vector<T>& values)
      : Buffer(context, static_cast<int64_t>(values.size())) {
    context.Copy({data(), context.place(), values.data(), Place::Cpu(), bytes()});
  }

  T* data() const { return reinterpret_cast<T*>(memory_.data()); }

  std::vector<T> Read() const {
    std::vector<T> values(count_);
    context_.Copy({values.data(), Place::Cpu(), data(), context_.place(), bytes()});
    return values;
  }

 private:
  int64_t bytes() const { return count_ * static_cast<int64_t>(sizeof(T)); }

  const GpuContext& context_;
  int64_t count_;
  Allocation memory_;
};

inline void OnEveryContext(const std::function<void(const GpuContext&)>& body) {
  OnEveryDevice([&](Device& device) { body(device.context()); });
}

}  // namespace scull::test
