#include "paddle/fluid/platform/device_context.h"

#include <exception>
#include <vector>

#include "paddle/fluid/platform/arena_allocator.h"
#include "paddle/fluid/platform/caching_allocator.h"
#include "paddle/fluid/platform/object_pool.h"

namespace scull {

struct DeviceContext::Arenas {
  explicit Arenas(Allocator& upstream) : device(upstream) {}

  ArenaAllocator device;
  ArenaAllocator host{AlignedAllocator()};
  std::vector<Allocation> taken;
};

struct DeviceContext::ArenaPool : ObjectPool<Arenas> {};

DeviceContext::DeviceContext(std::shared_ptr<Allocator> allocator)
    : place_(allocator->place()),
      allocator_(std::move(allocator)),
      host_cache_(CachingAllocator::Create(AlignedAllocator())),
      arenas_(std::make_unique<ArenaPool>()) {}

DeviceContext::~DeviceContext() = default;

Scratch::Scratch(const DeviceContext& context)
    : context_(context),
      arenas_(
          context.arenas_
              ->Borrow([&] { return std::make_unique<DeviceContext::Arenas>(context.allocator()); })
              .release()),
      exceptions_(std::uncaught_exceptions()) {}

Scratch::~Scratch() {
  arenas_->taken.clear();
  for (ArenaAllocator* arena : {&arenas_->device, &arenas_->host}) {
    if (std::uncaught_exceptions() > exceptions_) arena->ForgetOverflow();
    arena->Grow();
  }
  DeviceContext::ArenaPool::GiveBack{context_.arenas_.get()}(arenas_);
}

Allocator& Scratch::allocator() { return arenas_->device; }

Allocator& Scratch::host_allocator() { return arenas_->host; }

void* Scratch::TakeBytes(Allocator& source, int64_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) {
    Fail(ErrorCode::kOutOfMemory, "out of memory: cannot allocate {} x {} bytes", count, size);
  }
  return arenas_->taken.emplace_back(source.Allocate(bytes)).data();
}

const void* Scratch::UploadBytes(const void* values, size_t bytes) {
  if (context_.place().is_cpu()) return values;
  const auto count = static_cast<int64_t>(bytes);
  auto* copy = Take<std::byte>(count);
  context_.Copy({copy, context_.place(), values, Place::Cpu(), count});
  return copy;
}

}  // namespace scull
