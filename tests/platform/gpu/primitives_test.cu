#include <algorithm>
#include <numeric>
#include <random>

#include "paddle/fluid/platform/gpu/block_primitives.h"
#include "paddle/fluid/platform/gpu/device_primitives.h"
#include "tests/platform/gpu/buffer.h"

namespace scull::test {
namespace {

std::vector<int64_t> Draw(int64_t count, int64_t least, int64_t most) {
  std::mt19937_64 engine(count);
  std::vector<int64_t> values(count);
  for (int64_t& value : values) value = std::uniform_int_distribution(least, most)(engine);
  return values;
}

struct Combined {
  int64_t sum, negated_sum, before, total;
  float max;
};

// Calls of the same type follow each other with no barrier, and so share their storage.
template <int kThreads>
__global__ void Combine(const int64_t* in, Combined* out) {
  const int i = blockIdx.x * kThreads + threadIdx.x;
  out[i].sum = gpu::BlockReduce<kThreads>(in[i], gpu::Sum());
  out[i].negated_sum = gpu::BlockReduce<kThreads>(-in[i], gpu::Sum());
  out[i].max = gpu::BlockReduce<kThreads>(static_cast<float>(in[i]), gpu::Max());
  const int64_t position = gpu::BlockExclusiveSum<kThreads>(int64_t{1});
  out[i].before = gpu::BlockExclusiveSum<kThreads>(in[i], &out[i].total) + position;
}

template <int kThreads>
void CheckBlocks(const GpuContext& context) {
  const std::vector<int64_t> in = Draw(3 * kThreads, -1000, 1000);
  const Buffer<int64_t> input(context, in);
  const Buffer<Combined> output(context, in.size());
  gpu::Launch(context, Combine<kThreads>, 3, kThreads, 0, input.data(), output.data());
  const std::vector<Combined> out = output.Read();
  for (int i = 0; i < 3 * kThreads; ++i) {
    const int64_t* block = &in[i - i % kThreads];
    const int64_t sum = std::accumulate(block, block + kThreads, int64_t{0});
    ASSERT_EQ(out[i].sum, sum);
    ASSERT_EQ(out[i].negated_sum, -sum);
    ASSERT_EQ(out[i].max, *std::max_element(block, block + kThreads));
    ASSERT_EQ(out[i].before, std::accumulate(block, &in[i], int64_t{i % kThreads}));
    ASSERT_EQ(out[i].total, sum);
  }
}

TEST(GpuBlockPrimitives, ReduceAndScanInEveryThread) {
  OnEveryContext([](const GpuContext& context) {
    CheckBlocks<64>(context);
    CheckBlocks<192>(context);
  });
}

void CheckSort(const std::vector<int64_t>& keys, int key_bits) {
  const GpuContext context;
  const int64_t count = keys.size();
  std::vector<int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  const Buffer<int64_t> in_keys(context, keys), in_values(context, order);
  const Buffer<int64_t> out_keys(context, count), out_values(context, count);
  Scratch scratch(context);
  gpu::SortPairs(context, scratch, in_keys.data(), in_values.data(), count, out_keys.data(),
                 out_values.data(), key_bits);

  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return keys[a] < keys[b]; });
  std::vector<int64_t> sorted = keys;
  std::sort(sorted.begin(), sorted.end());
  EXPECT_EQ(out_keys.Read(), sorted);
  EXPECT_EQ(out_values.Read(), order);
  EXPECT_EQ(in_keys.Read(), keys);
}

TEST(GpuDevicePrimitives, SortPairsIsStable) {
  CheckSort({}, 64);
  CheckSort({0, 0, 0}, 0);
  CheckSort(Draw(5000, -20, 20), 64);
  CheckSort(Draw(5000, INT64_MIN, INT64_MAX), 64);
  CheckSort(Draw(5000, 0, 127), 7);
}

TEST(GpuDevicePrimitives, SortPairsRefusesToWorkInPlace) {
  const GpuContext context;
  const Buffer<int64_t> a(context, 4), b(context, 4);
  Scratch scratch(context);
  ExpectError({"in place"},
              [&] { gpu::SortPairs(context, scratch, a.data(), b.data(), 4, a.data(), b.data()); });
}

TEST(GpuDevicePrimitives, ExclusiveSumAlsoWorksInPlace) {
  const GpuContext context;
  for (const int64_t count : {0, 1, 5000}) {
    const std::vector<int64_t> values = Draw(count, -5, int64_t{1} << 40);
    std::vector<int64_t> want(count);
    std::exclusive_scan(values.begin(), values.end(), want.begin(), int64_t{0});
    const Buffer<int64_t> in(context, values), out(context, count);
    Scratch scratch(context);
    gpu::ExclusiveSum(context, scratch, in.data(), count, out.data());
    gpu::ExclusiveSum(context, scratch, in.data(), count, in.data());
    EXPECT_EQ(out.Read(), want);
    EXPECT_EQ(in.Read(), want);
  }
}

}  // namespace
}  // namespace scull::test
