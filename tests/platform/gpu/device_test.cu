#include "paddle/fluid/platform/gpu/device.h"

#include <bit>
#include <numeric>
#include <span>

#include "paddle/fluid/framework/data_type.h"
#include "tests/platform/gpu/buffer.h"

namespace scull::test {
namespace {

using gpu::BFloat16;
using gpu::Half;

template <typename T>
std::vector<T> Iota(int64_t count, T first = 0) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

__global__ void CountVisits(int* visits) {
  const int block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  const int threads = blockDim.x * blockDim.y * blockDim.z;
  visits[block * threads + gpu::WarpInBlock() * gpu::WarpSize() + gpu::Lane()] += 1;
}

TEST(GpuLaunch, RunsEachThreadOnce) {
  OnEveryContext([](const GpuContext& context) {
    constexpr int kThreads = 2 * 3 * 4 * 5 * 7 * 3;
    const Buffer<int> visits(context, std::vector<int>(kThreads));
    gpu::Launch(context, CountVisits, {2, 3, 4}, {5, 7, 3}, 0, visits.data());
    gpu::Launch(context, CountVisits, {2, 0}, 32, 0, visits.data());
    EXPECT_EQ(visits.Read(), std::vector<int>(kThreads, 1));
  });
}

TEST(GpuLaunch, RefusesWhatSomeGpuCannotStart) {
  const GpuContext context;
  const auto refuses = [&](const char* words, gpu::Dim3 grid, gpu::Dim3 block, int64_t shared) {
    ExpectError({words}, [&] { gpu::Launch(context, CountVisits, grid, block, shared, nullptr); });
  };
  refuses("1025 x 1 x 1", 1, 1025, 0);
  refuses("33 x 32 x 1", 1, {33, 32}, 0);
  refuses("1 x 1 x 65", 1, {1, 1, 65}, 0);
  refuses("0 x 1 x 1", 1, 0, 0);
  refuses("-1 x 1 x 1", -1, 1, 0);
  refuses("2147483648 x 1 x 1", int64_t{1} << 31, 1, 0);
  refuses("1 x 65536 x 1", {1, 65536}, 1, 0);
  refuses("1 x 1 x 65536", {1, 1, 65536}, 1, 0);
  refuses("4194304 blocks of 1024", 1 << 22, 1024, 0);
  refuses("shared memory", 1, 1, context.max_shared_bytes() + 1);
}

struct AddIndex {
  __device__ void operator()(int64_t i) const { values[i] += i; }
  int64_t* values;
};

TEST(GpuLaunch, ForEachVisitsEachIndexOnce) {
  OnEveryContext([](const GpuContext& context) {
    const int64_t full = gpu::LimitBlocks(context, INT32_MAX) * gpu::kElementwiseThreads;
    for (const int64_t count : {int64_t{0}, int64_t{1}, int64_t{257}, 2 * full + 3}) {
      const Buffer<int64_t> values(context, std::vector<int64_t>(count, 5));
      gpu::ForEach(context, count, AddIndex{values.data()});
      EXPECT_EQ(values.Read(), Iota<int64_t>(count, 5));
    }
  });
}

__global__ void ReverseInShared(int* values, int count) {
  int* shared = gpu::DynamicShared<int>();
  for (int i = threadIdx.x; i < count; i += blockDim.x) shared[i] = values[i];
  __syncthreads();
  for (int i = threadIdx.x; i < count; i += blockDim.x) values[i] = shared[count - 1 - i];
}

TEST(GpuLaunch, GivesAllTheSharedMemory) {
  OnEveryContext([](const GpuContext& context) {
    const int count = context.max_shared_bytes() / sizeof(int);
    const std::vector<int> values = Iota<int>(count);
    const Buffer<int> buffer(context, values);
    gpu::Launch(context, ReverseInShared, 1, 1024, context.max_shared_bytes(), buffer.data(),
                count);
    EXPECT_EQ(buffer.Read(), std::vector<int>(values.rbegin(), values.rend()));
  });
}

template <typename T>
struct Shuffled {
  T index, flipped, down, up, sum;
};

template <typename T>
__global__ void ShuffleAll(const T* in, Shuffled<T>* out, int width) {
  const T value = in[threadIdx.x];
  out[threadIdx.x] = {gpu::ShuffleIndex(value, width - 1, width),
                      gpu::ShuffleXor(value, width / 2, width), gpu::ShuffleDown(value, 3, width),
                      gpu::ShuffleUp(value, 1, width), gpu::WarpReduce(value, gpu::Sum(), width)};
}

template <typename T>
void CheckShuffles(const GpuContext& context, T first) {
  const std::vector<T> in = Iota<T>(128, first);
  const Buffer<T> input(context, in);
  const Buffer<Shuffled<T>> output(context, 128);
  for (int width = 1; width <= context.warp_size(); width *= 2) {
    gpu::Launch(context, ShuffleAll<T>, 1, 128, 0, input.data(), output.data(), width);
    const auto out = output.Read();
    for (int i = 0; i < 128; ++i) {
      const std::span<const T> group(&in[i - i % width], width);
      ASSERT_EQ(out[i].index, group.back());
      ASSERT_EQ(out[i].flipped, in[i ^ (width / 2)]);
      ASSERT_EQ(out[i].down, in[i % width + 3 < width ? i + 3 : i]);
      ASSERT_EQ(out[i].up, in[i % width > 0 ? i - 1 : i]);
      ASSERT_EQ(out[i].sum, std::accumulate(group.begin(), group.end(), T{0}));
    }
  }
}

TEST(GpuWarp, ShufflesWithinGroupsOfAnyWidth) {
  OnEveryContext([](const GpuContext& context) {
    CheckShuffles(context, 0.5f);
    CheckShuffles(context, int64_t{1} << 40);
  });
}

// Group g goes round g times, and lanes past `threads` leave at once.
__global__ void UnevenGroups(int* out, int threads) {
  if (static_cast<int>(threadIdx.x) >= threads) return;
  int sum = 0;
  for (unsigned i = 0; i < threadIdx.x / 8; ++i) sum += gpu::WarpReduce(1, gpu::Sum(), 8);
  out[threadIdx.x] = sum;
}

TEST(GpuWarp, GroupsDoNotWaitForEachOther) {
  OnEveryContext([](const GpuContext& context) {
    const Buffer<int> out(context, 104);
    gpu::Launch(context, UnevenGroups, 1, 128, 0, out.data(), 104);
    const auto sums = out.Read();
    for (int i = 0; i < 104; ++i) ASSERT_EQ(sums[i], i / 8 * 8);
  });
}

__global__ void Vote(uint64_t* masks, int* counts, int threads) {
  if (static_cast<int>(threadIdx.x) >= threads) return;
  const uint64_t mask = gpu::Ballot(threadIdx.x % 3 == 1);
  masks[threadIdx.x] = mask;
  counts[threadIdx.x] = 100 * gpu::PopCount(mask) + gpu::LowestBit(mask);
}

TEST(GpuWarp, BallotCountsTheLanesThatAreLeft) {
  OnEveryContext([](const GpuContext& context) {
    const Buffer<uint64_t> masks(context, 101);
    const Buffer<int> counts(context, 101);
    gpu::Launch(context, Vote, 1, 120, 0, masks.data(), counts.data(), 101);
    const auto got_masks = masks.Read();
    const auto got_counts = counts.Read();
    for (int i = 0; i < 101; ++i) {
      uint64_t want = 0;
      for (int lane = 0; lane < context.warp_size(); ++lane) {
        const int thread = i - i % context.warp_size() + lane;
        if (thread < 101 && thread % 3 == 1) want |= uint64_t{1} << lane;
      }
      ASSERT_EQ(got_masks[i], want);
      ASSERT_EQ(got_counts[i], 100 * std::popcount(want) + std::countr_zero(want));
    }
  });
}

__global__ void SwapNeighbours(int* out) {
  __shared__ int slots[128];
  int value = threadIdx.x;
  for (int round = 0; round < 3; ++round) {
    slots[threadIdx.x] = value;
    gpu::SyncWarp();
    value = slots[threadIdx.x ^ 1];
    gpu::SyncWarp();
  }
  out[threadIdx.x] = value;
}

TEST(GpuWarp, SyncWarpOrdersSharedMemory) {
  OnEveryContext([](const GpuContext& context) {
    const Buffer<int> out(context, 128);
    gpu::Launch(context, SwapNeighbours, 1, 128, 0, out.data());
    const auto values = out.Read();
    for (int i = 0; i < 128; ++i) ASSERT_EQ(values[i], i ^ 1);
  });
}

template <typename T>
__global__ void Tally(T* cells, int64_t count) {
  for (const int64_t i : gpu::GridStride(count)) {
    gpu::AtomicAdd(&cells[0], -2);
    gpu::AtomicMax(&cells[1], i - 10);
    gpu::AtomicMin(&cells[2], i - 10);
    gpu::AtomicOr(&cells[3], T{1} << (i % 5));
    if (gpu::AtomicCompareExchange(&cells[4], 0, 7) == 0) gpu::AtomicAdd(&cells[5], 1);
    if (gpu::AtomicExchange(&cells[6], 9) == 0) gpu::AtomicAdd(&cells[5], 1);
  }
}

TEST(GpuAtomics, WorkOnBothSizes) {
  OnEveryContext([](const GpuContext& context) {
    for (const DataType type : {DataType::kInt32, DataType::kInt64}) {
      VisitType<int32_t, int64_t>(type, [&]<typename T>() {
        const Buffer<T> cells(context, std::vector<T>(7));
        gpu::LaunchElementwise(context, Tally<T>, 1000, cells.data(), 1000);
        EXPECT_EQ(cells.Read(), (std::vector<T>{-2000, 989, -10, 31, 7, 2, 9}));
      });
    }
  });
}

template <typename From, typename To>
__global__ void Convert(const From* in, To* out, int64_t count) {
  for (const int64_t i : gpu::GridStride(count)) out[i] = gpu::Narrow<To>(gpu::Widen(in[i]));
}

template <typename To, typename From>
std::vector<To> Converted(const GpuContext& context, const std::vector<From>& values) {
  const Buffer<From> in(context, values);
  const Buffer<To> out(context, values.size());
  gpu::LaunchElementwise(context, Convert<From, To>, values.size(), in.data(), out.data(),
                         values.size());
  return out.Read();
}

// Every value of the type, every midpoint between two, and the floats on both sides of it.
template <typename T>
void CheckRounding(int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const int infinity = 0x7fff >> fraction_bits << fraction_bits;
  const auto exact = [&](int bits) {
    const int exponent = std::max(bits >> fraction_bits, 1);
    return std::ldexp(bits - ((exponent - 1) << fraction_bits), exponent - bias - fraction_bits);
  };
  std::vector<float> floats;
  std::vector<int> want;
  for (int bits = 0; bits < infinity; ++bits) {
    for (const float sign : {1.0f, -1.0f}) {
      const auto middle = static_cast<float>(sign * (exact(bits) + exact(bits + 1)) / 2);
      const int low = sign < 0 ? bits | 0x8000 : bits;
      floats.insert(floats.end(),
                    {static_cast<float>(sign * exact(bits)), std::nextafter(middle, 0.0f), middle,
                     std::nextafter(middle, sign * INFINITY)});
      want.insert(want.end(), {low, low, low + bits % 2, low + 1});
    }
  }
  const GpuContext context;
  const std::vector<T> narrow = Converted<T>(context, floats);
  const std::vector<float> wide = Converted<float>(context, narrow);
  for (size_t i = 0; i < floats.size(); ++i) {
    ASSERT_EQ(narrow[i].bits, want[i]) << floats[i];
    ASSERT_EQ(T(floats[i]).bits, want[i]) << "on the host: " << floats[i];
    ASSERT_EQ(wide[i], i % 4 == 0 ? floats[i] : static_cast<float>(narrow[i]));
  }
  const std::vector<float> special = {-INFINITY, std::bit_cast<float>(0x7f800001),
                                      std::bit_cast<float>(0xffffffff)};
  const std::vector<float> back = Converted<float>(context, Converted<T>(context, special));
  EXPECT_EQ(back[0], -INFINITY);
  EXPECT_TRUE(std::isnan(back[1]) && std::isnan(back[2]));
}

static_assert(kDataTypeOf<Half> == DataType::kFloat16);
static_assert(kDataTypeOf<BFloat16> == DataType::kBFloat16);

TEST(GpuHalves, HalfRoundsToNearestEven) { CheckRounding<Half>(10); }

TEST(GpuHalves, BFloat16RoundsToNearestEven) { CheckRounding<BFloat16>(7); }

__global__ void DoublePacks(float* values, int64_t packs) {
  for (const int64_t i : gpu::GridStride(packs)) {
    gpu::Pack<float> pack = gpu::LoadPack<4>(values + 4 * i);
#pragma unroll
    for (int j = 0; j < 4; ++j) pack[j] *= 2;
    gpu::StorePack(values + 4 * i, pack);
  }
}

TEST(GpuPack, MovesSixteenBytes) {
  static_assert(sizeof(gpu::Pack<Half>) == 16 && alignof(gpu::Pack<double>) == 16);
  const GpuContext context;
  const Buffer<float> values(context, Iota<float>(8));
  EXPECT_TRUE(gpu::CanPack<4>(values.data(), 8));
  EXPECT_FALSE(gpu::CanPack<4>(values.data(), 6));
  EXPECT_FALSE(gpu::CanPack<4>(values.data() + 2));
  gpu::LaunchElementwise(context, DoublePacks, 2, values.data(), 2);
  EXPECT_EQ(values.Read(), (std::vector<float>{0, 2, 4, 6, 8, 10, 12, 14}));
}

template <typename T>
__global__ void Evaluate(T x, T* out) {
  const T nan = gpu::Sqrt(-x);
  const T results[] = {gpu::Exp(x),
                       gpu::Expm1(x),
                       gpu::Log(x),
                       gpu::Log1p(x),
                       gpu::Tanh(x),
                       gpu::Sqrt(x),
                       gpu::Erf(x),
                       gpu::Pow(x, x),
                       gpu::Abs(-x),
                       gpu::Floor(x),
                       gpu::Ceil(x),
                       gpu::Exp(-gpu::Infinity<T>()),
                       T(gpu::IsNan(gpu::Max()(nan, x)) && gpu::IsNan(gpu::Max()(x, nan)) &&
                         gpu::IsNan(gpu::Min()(nan, x)) && gpu::IsNan(gpu::Min()(x, nan)))};
  for (const T result : results) *out++ = result;
}

TEST(GpuMath, AgreesWithTheHost) {
  const GpuContext context;
  const double x = 0.375;
  const std::vector<double> want = {std::exp(x),
                                    std::expm1(x),
                                    std::log(x),
                                    std::log1p(x),
                                    std::tanh(x),
                                    std::sqrt(x),
                                    std::erf(x),
                                    std::pow(x, x),
                                    x,
                                    0,
                                    1,
                                    0,
                                    1};
  for (const DataType type : kFloatTypes) {
    VisitFloat(type, [&]<typename T>() {
      const Buffer<T> out(context, want.size());
      gpu::Launch(context, Evaluate<T>, 1, 1, 0, x, out.data());
      const std::vector<T> got = out.Read();
      for (size_t i = 0; i < want.size(); ++i) {
        EXPECT_NEAR(got[i], want[i], 4 * std::numeric_limits<T>::epsilon()) << i;
      }
    });
  }
}

}  // namespace
}  // namespace scull::test
