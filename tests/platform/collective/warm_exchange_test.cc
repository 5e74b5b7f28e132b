// Counts what C++ allocates. MPI calls malloc for its own requests, which is not ours to prevent.
#include <atomic>
#include <cstdlib>
#include <new>

#include "paddle/fluid/platform/integer_math.h"
#include "paddle/fluid/training/gradient_exchange.h"
#include "tests/platform/collective/rank.h"

namespace {
std::atomic<int64_t> allocations = 0;
}

// The standard library's operator delete calls free.
void* operator new(size_t bytes) { return ++allocations, std::malloc(bytes); }
void* operator new(size_t bytes, std::align_val_t alignment) {
  const auto step = static_cast<int64_t>(alignment);
  return ++allocations, std::aligned_alloc(step, scull::RoundUp(bytes, step));
}

namespace scull::test {
namespace {

using WarmExchange = RankTest;

TEST_F(WarmExchange, AllocatesNothing) {
  training::GradientExchange exchange(
      world_, context_,
      {{"dense", DataType::kFloat32, {6}}, {"table", DataType::kFloat32, {100, 2}}});
  const Tensor dense = Put<float>({1, 2, 3, 4, 5, 6});
  const SelectedRows table = {100, Put<int64_t>({rank_, 50, rank_}), dense.Reshape({3, 2})};
  const training::GradientExchange::Gradient gradients[] = {{&dense}, {.sparse = &table}};
  const auto count = [&] {
    const int64_t before = allocations;
    exchange(gradients, 1);
    return allocations - before;
  };
  EXPECT_GT(count(), 0);
  count();
  EXPECT_EQ(count(), 0);
}

}  // namespace
}  // namespace scull::test
