// Counts every heap allocation of the process, on any thread, by standing in for glibc's functions.
#include <atomic>
#include <cerrno>

#include "tests/harness/device.h"
#include "tests/inference/tagger.h"

namespace {
std::atomic<int64_t> allocations = 0;
}

#pragma GCC visibility push(default)
extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void* __libc_memalign(size_t, size_t);

void* malloc(size_t bytes) noexcept { return ++allocations, __libc_malloc(bytes); }
void* calloc(size_t count, size_t size) noexcept {
  return ++allocations, __libc_calloc(count, size);
}
void* realloc(void* old, size_t bytes) noexcept {
  return ++allocations, __libc_realloc(old, bytes);
}
void* aligned_alloc(size_t alignment, size_t bytes) noexcept {
  return ++allocations, __libc_memalign(alignment, bytes);
}
int posix_memalign(void** result, size_t alignment, size_t bytes) noexcept {
  return (*result = aligned_alloc(alignment, bytes)) != nullptr ? 0 : ENOMEM;
}
}
#pragma GCC visibility pop

namespace scull::test {
namespace {

TEST(WarmRun, AllocatesNothingButItsOutputs) {
  const TemporaryFolder folder;
  const std::string path = Tagger().Save(folder.path());
  const Tensor large = Sentences(std::vector<int64_t>(150, 20));
  const Tensor small = Sentences({9, 0, 2});
  for (const bool optimize : {true, false}) {
    for (const int threads : {1, 2, 5}) {
      const Model model(path, {.threads = threads, .optimize = optimize});
      const auto count = [&](const Tensor& words) {
        Tensor outputs[2];
        const int64_t before = allocations;
        model.Run({&words, 1}, outputs);
        return allocations - before;
      };
      EXPECT_GT(count(large), 2);
      EXPECT_EQ(count(large), 2);
      EXPECT_EQ(count(small), 2) << "a smaller shape needs no warming of its own";
      EXPECT_EQ(count(large), 2);
    }
  }
}

}  // namespace
}  // namespace scull::test
