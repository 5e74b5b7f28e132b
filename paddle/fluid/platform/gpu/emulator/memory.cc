// With protection keys, a register says whether a thread may touch device memory. Without them, all
// of it is PROT_NONE, and the fault handler opens the mappings that a DeviceAccess turns out to
// use.
#include "paddle/fluid/platform/gpu/emulator/memory.h"

#include <signal.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string_view>
#include <utility>

#include "paddle/fluid/platform/gpu/emulator/emulator.h"
#include "paddle/fluid/platform/gpu/emulator/guarded_pages.h"
#include "paddle/fluid/platform/gpu/emulator/scheduler.h"

namespace scull::gpu::emulator {
namespace {

struct Mapping {
  explicit Mapping(size_t bytes) : pages(bytes) {}

  GuardedPages pages;
  std::atomic<bool> open = false;
  Mapping* next_open = nullptr;
};

void OnFault(int signal, siginfo_t* info, void* context);

struct Memory {
  Memory() {
    const char* keys = std::getenv("SCULL_EMU_PKEYS");
    if (keys == nullptr || std::string_view(keys) != "0") key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
    struct sigaction action = {};
    action.sa_sigaction = OnFault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &previous_handler);
  }

  // The mapping whose pages or guards hold `address`.
  Mapping* Find(const void* address) const {
    const auto at = reinterpret_cast<uintptr_t>(address);
    const auto found = mappings.upper_bound(at);
    if (found == mappings.end()) return nullptr;
    const size_t span = found->second->pages.size() + 2 * GuardedPages::kGuardBytes;
    return found->first - at <= span ? found->second.get() : nullptr;
  }

  static uintptr_t Key(const Mapping& mapping) {
    return reinterpret_cast<uintptr_t>(mapping.pages.end()) + GuardedPages::kGuardBytes;
  }

  // Closes the open mappings of up to that size.
  void Close(size_t max_bytes = SIZE_MAX) {
    Mapping* kept = nullptr;
    for (Mapping* next = opened.load(std::memory_order_relaxed); next != nullptr;) {
      Mapping& mapping = *std::exchange(next, next->next_open);
      if (mapping.pages.size() > max_bytes) {
        mapping.next_open = std::exchange(kept, &mapping);
      } else {
        mprotect(mapping.pages.begin(), mapping.pages.size(), PROT_NONE);
        mapping.open.store(false, std::memory_order_relaxed);
      }
    }
    opened.store(kept, std::memory_order_relaxed);
  }

  std::recursive_mutex mutex;  // held throughout a DeviceAccess
  std::map<uintptr_t, std::unique_ptr<Mapping>> mappings;
  size_t mapped_bytes = 0;
  int key = -1;
  std::atomic<Mapping*> opened = nullptr;
  struct sigaction previous_handler = {};
};

Memory& TheMemory() {
  static Memory* const memory = new Memory;  // outlives static tensors
  return *memory;
}

thread_local int access_depth = 0;

// Relaxed, so that ThreadSanitizer takes none of it for synchronisation between kernel threads.
[[gnu::no_sanitize("thread")]] void Open(Memory& memory, Mapping& mapping) {
  mprotect(mapping.pages.begin(), mapping.pages.size(), PROT_READ | PROT_WRITE);
  if (mapping.open.exchange(true, std::memory_order_relaxed)) return;
  mapping.next_open = memory.opened.exchange(&mapping, std::memory_order_relaxed);
}

// The signal is synchronous, from a kernel or from code that touched device memory by mistake, so
// the thread is not inside the mutex or stdio.
void OnFault(int signal, siginfo_t* info, void* context) {
  Memory& memory = TheMemory();
  const auto* address = static_cast<const std::byte*>(info->si_addr);
  const bool allowed = access_depth > 0 || InKernel();
  std::unique_lock lock(memory.mutex, std::defer_lock);
  if (!allowed) lock.lock();

  if (Mapping* mapping = memory.Find(address)) {
    const bool inside = address >= mapping->pages.begin() && address < mapping->pages.end();
    if (inside && allowed && memory.key < 0) return Open(memory, *mapping);
    std::fprintf(stderr, "emulator: %s at %p\n",
                 inside ? "the host touched device memory" : "overrun of device memory",
                 info->si_addr);
  }
  if (InKernel()) {
    std::fprintf(stderr, "emulator: bad access by thread (%u, %u, %u) of block (%u, %u, %u)\n",
                 thread_index.x, thread_index.y, thread_index.z, block_index.x, block_index.y,
                 block_index.z);
  }
  if (lock.owns_lock()) lock.unlock();
  if (memory.previous_handler.sa_flags & SA_SIGINFO) {
    memory.previous_handler.sa_sigaction(signal, info, context);  // a sanitizer's, for instance
  } else {
    sigaction(SIGSEGV, &memory.previous_handler, nullptr);  // the access faults again
  }
}

// The kernel reads the signal set before it rejects the invalid first argument, and changes
// nothing.
bool IsReadable(const void* address) {
  const uintptr_t word = reinterpret_cast<uintptr_t>(address) & ~uintptr_t{7};
  return word != 0 && syscall(SYS_rt_sigprocmask, -1, word, nullptr, 8) != 0 && errno != EFAULT;
}

}  // namespace

DeviceAccess::DeviceAccess(std::initializer_list<const void*> operands) {
  for (const void* operand : operands) {
    SCULL_ENFORCE(!IsHostMemory(operand), "emulator: a GPU library was given a host pointer");
  }
  Memory& memory = TheMemory();
  memory.mutex.lock();
  if (access_depth++ == 0 && memory.key >= 0) pkey_set(memory.key, 0);
}

DeviceAccess::~DeviceAccess() {
  Memory& memory = TheMemory();
  if (--access_depth == 0) {
    if (memory.key >= 0) pkey_set(memory.key, PKEY_DISABLE_ACCESS);
    memory.Close(1 << 20);  // mprotect takes longer on a large mapping than most kernels do
  }
  memory.mutex.unlock();
}

void* MapDeviceMemory(size_t bytes) {
  Memory& memory = TheMemory();
  const std::lock_guard lock(memory.mutex);
  if (bytes > kMemoryBytes || memory.mapped_bytes + bytes > kMemoryBytes) {
    Fail(ErrorCode::kOutOfMemory, "out of memory: cannot allocate {} bytes on the emulated GPU",
         bytes);
  }
  bytes = (bytes + 255) / 256 * 256;
  auto mapping = std::make_unique<Mapping>(bytes);
  const GuardedPages& pages = mapping->pages;
  if (memory.key >= 0) {
    pkey_mprotect(pages.begin(), pages.size(), PROT_READ | PROT_WRITE, memory.key);
  } else {
    madvise(pages.begin(), pages.size(), MADV_HUGEPAGE);  // fewer entries for mprotect to change
    mprotect(pages.begin(), pages.size(), PROT_NONE);
  }
  Forbid(pages.begin(), pages.size() - bytes);
  memory.mapped_bytes += pages.size();
  const uintptr_t key = Memory::Key(*mapping);
  memory.mappings.emplace(key, std::move(mapping));
  return pages.end() - bytes;
}

void UnmapDeviceMemory(void* data) noexcept {
  Memory& memory = TheMemory();
  const std::lock_guard lock(memory.mutex);
  memory.Close();  // so that it is not on that list
  const Mapping& mapping = *memory.Find(data);
  memory.mapped_bytes -= mapping.pages.size();
  memory.mappings.erase(Memory::Key(mapping));
}

void CloseDeviceMemory() {
  Memory& memory = TheMemory();
  const std::lock_guard lock(memory.mutex);
  memory.Close();
}

bool IsDeviceMemory(const void* data, size_t bytes) {
  Memory& memory = TheMemory();
  const std::lock_guard lock(memory.mutex);
  const Mapping* mapping = memory.Find(data);
  const auto* begin = static_cast<const std::byte*>(data);
  return mapping != nullptr && begin >= mapping->pages.begin() && begin <= mapping->pages.end() &&
         bytes <= static_cast<size_t>(mapping->pages.end() - begin);
}

bool IsHostMemory(const void* address) {
  Memory& memory = TheMemory();
  const std::lock_guard lock(memory.mutex);
  return memory.Find(address) == nullptr && IsReadable(address);
}

}  // namespace scull::gpu::emulator
