#include <numeric>
#include <thread>

#include "paddle/fluid/platform/device_context_manager.h"
#include "paddle/fluid/platform/gpu/device.h"
#include "paddle/fluid/platform/gpu/staging.h"
#include "tests/platform/gpu/buffer.h"

namespace scull::test {
namespace {

constexpr Place kCpu = Place::Cpu();
constexpr Place kGpu = Place::Gpu();

// Each 8 bytes differ from all others, and are cheap to make and compare under a sanitizer.
std::vector<int64_t> Words(int64_t count) {
  std::vector<int64_t> words(count);
  std::iota(words.begin(), words.end(), 1);
  return words;
}

TEST(GpuContext, ComesFromTheManagerWithAStreamOfItsOwn) {
  DeviceContextManager manager;
  const auto& shared = dynamic_cast<const GpuContext&>(manager.Get(kGpu));
  const auto own = manager.Create(kGpu);
  EXPECT_EQ(own->place(), kGpu);
  EXPECT_NE(dynamic_cast<const GpuContext&>(*own).stream(), shared.stream());
  EXPECT_EQ(shared.name(), GpuDevices().devices[0].name);
}

// Sizes are in words. The rows go up, across and down, each time to another stride.
void CheckRoundTrip(const GpuContext& context, int64_t rows, int64_t width, int64_t gap) {
  const int64_t strides[] = {width + gap, width + 2 * gap, width, width + 3 * gap};
  std::vector<int64_t> source = Words(rows * strides[0]);
  std::vector<int64_t> want(rows * strides[3]);
  for (int64_t row = 0; row < rows; ++row) {
    std::copy_n(&source[row * strides[0]], width, &want[row * strides[3]]);
  }
  const Buffer<int64_t> first(context, rows * strides[1]);
  const Buffer<int64_t> second(context, rows * strides[2]);
  std::vector<int64_t> got(want.size());
  const auto copy = [&](int step, void* to, Place to_place, const void* from, Place from_place) {
    context.Copy({to, to_place, from, from_place, 8 * width, rows, 8 * strides[step + 1],
                  8 * strides[step]});
  };
  copy(0, first.data(), kGpu, source.data(), kCpu);
  std::fill(source.begin(), source.end(), 0);  // it is ours again
  copy(1, second.data(), kGpu, first.data(), kGpu);
  copy(2, got.data(), kCpu, second.data(), kGpu);
  EXPECT_TRUE(got == want) << rows << " x " << width << " with a gap of " << gap;
}

TEST(GpuContext, CopiesRowsWithAnyStrides) {
  const GpuContext context;
  constexpr int64_t kChunk = gpu::Staging::kChunkBytes / 8;
  CheckRoundTrip(context, 1, 1, 0);
  CheckRoundTrip(context, 7, 5, 0);
  CheckRoundTrip(context, 7, 5, 3);
  CheckRoundTrip(context, 700, 500, 1);                               // rows of several chunks
  CheckRoundTrip(context, 2, kChunk + 5, 1);                          // rows wider than a chunk
  CheckRoundTrip(context, 1, kChunk * gpu::Staging::kChunks + 5, 0);  // round the ring
}

TEST(GpuContext, RepeatsARowWithAStrideOfZero) {
  const GpuContext context;
  const Buffer<int> row(context, std::vector{1, 2});
  const Buffer<int> rows(context, 6);
  context.Copy({rows.data(), kGpu, row.data(), kGpu, 8, 3, 8, 0});
  EXPECT_EQ(rows.Read(), (std::vector{1, 2, 1, 2, 1, 2}));
}

TEST(GpuContext, CopiesOnTheHostAndCopiesNothingButRefusesAnotherGpu) {
  const GpuContext context;
  int values[] = {1, 2, 3, 4};
  context.Copy({values, kCpu, values + 1, kCpu, 4, 2, 8, 8});
  EXPECT_EQ(std::vector(values, values + 4), (std::vector{2, 2, 4, 4}));
  EXPECT_NO_THROW(context.Copy({nullptr, kGpu, nullptr, kCpu, 0}));
  EXPECT_NO_THROW(context.Copy({nullptr, kCpu, nullptr, kGpu, 4, 0}));
  ExpectError({"gpu:1"}, [&] { context.Copy({values, kCpu, values, Place::Gpu(1), 4}); });
}

TEST(GpuContext, ReusesMemoryAndSurvivesRunningOut) {
  const GpuContext context;
  const std::byte* first = context.allocator().Allocate(1000).data();
  EXPECT_EQ(reinterpret_cast<uintptr_t>(first) % Allocator::kAlignment, 0u);
  EXPECT_EQ(context.allocator().Allocate(1000).data(), first);
  try {
    context.allocator().Allocate(size_t{1} << 50);
    FAIL() << "no error";
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::kOutOfMemory);
  }
  EXPECT_EQ(Buffer<int>(context, std::vector{3}).Read(), std::vector{3});
}

TEST(GpuContext, MemoryOutlivesIt) {
  Allocation memory;
  {
    const GpuContext context;
    const int value = 42;
    memory = context.allocator().Allocate(4);
    context.Copy({memory.data(), kGpu, &value, kCpu, 4});
  }
  int value = 0;
  GpuContext().Copy({&value, kCpu, memory.data(), kGpu, 4});
  EXPECT_EQ(value, 42);
}

__global__ void AddTo(int64_t* sums, const int64_t* values, int64_t count) {
  for (const int64_t i : gpu::GridStride(count)) sums[i] += values[i];
}

// Each round's input is dropped, and its memory reused, while the kernel may still be queued.
void CheckRounds(const GpuContext& context) {
  const Buffer<int64_t> sums(context, std::vector<int64_t>(40));
  for (int64_t round = 1; round <= 30; ++round) {
    std::vector<int64_t> values(40, round);
    Scratch scratch(context);
    const Buffer<int64_t> input(context, values);
    gpu::Launch(context, AddTo, 1, 32, 0, sums.data(), input.data(), 40);
    gpu::Launch(context, AddTo, 2, 32, 0, sums.data(), scratch.Upload(std::span(values)), 40);
  }
  EXPECT_EQ(sums.Read(), std::vector<int64_t>(40, 30 * 31));
}

TEST(GpuContext, ServesManyThreadsBesideOtherContexts) {
  const GpuContext shared;
  std::vector<std::thread> threads;
  for (int i = 0; i < 2; ++i) {
    threads.emplace_back([&] { CheckRounds(shared); });
    threads.emplace_back([] { CheckRounds(GpuContext()); });
  }
  for (std::thread& thread : threads) thread.join();
}

__global__ void CheckIds(const int64_t* ids, int64_t count, int64_t rows, gpu::FaultSink faults) {
  for (const int64_t i : gpu::GridStride(count)) {
    if (ids[i] >= rows) faults.Report(ids[i], i, rows);
  }
}

void QueueCheck(const GpuContext& context, const Buffer<int64_t>& ids, int64_t count,
                int64_t rows) {
  gpu::LaunchElementwise(context, CheckIds, count, ids.data(), count, rows,
                         context.Faults("id {} at {} is outside {} rows"));
}

TEST(GpuFaults, SurfaceOnceAtTheNextWait) {
  const GpuContext context;
  const Buffer<int64_t> ids(context, std::vector<int64_t>{0, int64_t{1} << 40, 2});
  QueueCheck(context, ids, 1, 5);
  EXPECT_NO_THROW(context.Synchronize());
  QueueCheck(context, ids, 3, 5);
  QueueCheck(context, ids, 3, 6);  // a later fault does not replace it
  ExpectError({"id 1099511627776 at 1 is outside 5 rows"}, [&] { context.Synchronize(); });
  EXPECT_NO_THROW(context.Synchronize());
  QueueCheck(context, ids, 3, 7);
  ExpectError({"outside 7 rows"}, [&] { ids.Read(); });
  EXPECT_EQ(ids.Read()[2], 2);
}

TEST(GpuFaults, ManyReportsLeaveOneWhole) {
  OnEveryContext([](const GpuContext& context) {
    const Buffer<int64_t> ids(context, Words(600));
    QueueCheck(context, ids, 600, 0);
    try {
      context.Synchronize();
      FAIL() << "no error";
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kInvalidArgument);
      const int id = std::stoi(error.what() + 3);
      EXPECT_EQ(error.what(), fmt::format("id {} at {} is outside 0 rows", id, id - 1));
    }
  });
}

TEST(GpuFaults, KeepTheLabelOfTheirLaunchAndStayInTheirContext) {
  const GpuContext context;
  const Buffer<int64_t> ids(context, std::vector<int64_t>{9});
  {
    const std::string label = "lookup_table {x}";
    context.set_fault_label(label.c_str());
    QueueCheck(context, ids, 1, 5);
    context.set_fault_label("relu");
  }
  EXPECT_NO_THROW(GpuContext().Synchronize());
  ExpectError({"lookup_table {x}: id 9"}, [&] { context.Synchronize(); });
}

struct CountedHandle {
  explicit CountedHandle(const GpuContext& context) : stream(context.stream()) { ++alive; }
  ~CountedHandle() { --alive; }

  static inline int alive = 0;
  void* stream;
};

TEST(GpuContext, KeepsOneLibraryHandle) {
  {
    const GpuContext first;
    const GpuContext second;
    EXPECT_EQ(&first.Library<CountedHandle>(), &first.Library<CountedHandle>());
    EXPECT_EQ(second.Library<CountedHandle>().stream, second.stream());
    EXPECT_EQ(CountedHandle::alive, 2);
  }
  EXPECT_EQ(CountedHandle::alive, 0);
}

}  // namespace
}  // namespace scull::test
