// Plants the bugs that the emulator exists to catch.
#include "paddle/fluid/platform/gpu/emulator/emulator.h"

#include <cstdlib>
#include <cstring>
#include <set>
#include <thread>

#include "paddle/fluid/platform/gpu/block_primitives.h"
#include "paddle/fluid/platform/gpu/scoped_device.h"
#include "tests/platform/gpu/buffer.h"

namespace scull::test {
namespace {

namespace emulator = gpu::emulator;
using emulator::Order;

// Runs `kernel` on a buffer of one int for each thread, and returns that.
template <typename... Params>
std::vector<int> Ints(const emulator::Options& options, void (*kernel)(int*, Params...), int blocks,
                      int threads, int shared_bytes, Params... arguments) {
  const emulator::ScopedOptions scope(options);
  const GpuContext context;
  const Buffer<int> out(context, std::vector<int>(blocks * threads));
  gpu::Launch(context, kernel, blocks, threads, shared_bytes, out.data(), arguments...);
  return out.Read();
}

__global__ void Broadcast(int* out, bool barrier) {
  int* value = gpu::DynamicShared<int>();
  if (threadIdx.x == 0) *value = 7;
  if (barrier) __syncthreads();
  out[threadIdx.x] = *value;
}

#if SCULL_GPU_TSAN
// Right on a GPU whose warps run in lockstep, which NVIDIA's no longer promise.
__global__ void ReadNeighbour(int* out) {
  __shared__ int slots[32];
  slots[threadIdx.x] = 1;
  out[threadIdx.x] = slots[threadIdx.x ^ 1];
}

__global__ void ReadOtherWarp(int* out) {
  __shared__ int slots[64];
  slots[threadIdx.x] = 1;
  gpu::SyncWarp();
  out[threadIdx.x] = slots[threadIdx.x ^ 32];
}

__global__ void AddFromEachBlock(int* out) { out[0] += 1; }

// ThreadSanitizer reports at once, and turns the exit status into a failure.
#define EXPECT_RACE(call) EXPECT_DEATH((call, std::exit(0)), "ThreadSanitizer: data race")

TEST(EmulatorRaces, AMissingBarrierIsARaceInAnyOrder) {
  EXPECT_EQ(Ints({}, Broadcast, 1, 64, 4, true), std::vector<int>(64, 7));
  EXPECT_RACE(Ints({}, Broadcast, 1, 64, 4, false));
}

TEST(EmulatorRaces, LanesRaceWithoutSyncWarp) { EXPECT_RACE(Ints({}, ReadNeighbour, 1, 32, 0)); }

TEST(EmulatorRaces, SyncWarpCoversOneWarpOnly) {
  EXPECT_EQ(Ints({.warp_size = 64}, ReadOtherWarp, 1, 64, 0), std::vector<int>(64, 1));
  EXPECT_RACE(Ints({.warp_size = 32}, ReadOtherWarp, 1, 64, 0));
}

TEST(EmulatorRaces, BlocksRaceWithEachOther) { EXPECT_RACE(Ints({}, AddFromEachBlock, 2, 1, 0)); }
#else
TEST(EmulatorOrder, AMissingBarrierShowsInAnotherOrder) {
  const std::vector<int> want(64, 7);
  for (const Order order : {Order::kForward, Order::kReverse, Order::kShuffled}) {
    EXPECT_EQ(Ints({.order = order}, Broadcast, 1, 64, 4, true), want);
    EXPECT_EQ(Ints({.order = order}, Broadcast, 1, 64, 4, false) == want, order == Order::kForward);
  }
}

__global__ void TakeTurns(int* out, int total) {
  static int turn = 0;
  out[blockIdx.x * blockDim.x + threadIdx.x] = turn;
  turn = (turn + 1) % total;
}

TEST(EmulatorOrder, IsForwardReverseOrARepeatableShuffle) {
  const auto turns = [](Order order, int seed) {
    return Ints({.order = order, .seed = seed}, TakeTurns, 6, 70, 0, 420);
  };
  const std::vector<int> forward = turns(Order::kForward, 1);
  EXPECT_TRUE(std::is_sorted(forward.begin(), forward.end()));
  EXPECT_EQ(turns(Order::kReverse, 1), std::vector<int>(forward.rbegin(), forward.rend()));
  const std::vector<int> shuffled = turns(Order::kShuffled, 1);
  EXPECT_EQ(std::set<int>(shuffled.begin(), shuffled.end()).size(), 420u);
  EXPECT_EQ(turns(Order::kShuffled, 1), shuffled);
  EXPECT_NE(turns(Order::kShuffled, 2), shuffled);
}
#endif

enum class Mistake { kNone, kSkipBarrier, kTwoBarriers, kTwoWarpCalls, kWidth, kBlockSize, kPack };

__global__ void Misbehave(int* out, Mistake mistake) {
  const bool odd = threadIdx.x % 2 == 1;
  if (mistake == Mistake::kSkipBarrier && odd) return;
  if (mistake == Mistake::kTwoBarriers && odd) __syncthreads();
  if (mistake == Mistake::kTwoWarpCalls && odd) gpu::Ballot(true);
  if (mistake == Mistake::kWidth) gpu::ShuffleXor(1, 1, 24);
  if (mistake == Mistake::kBlockSize) gpu::BlockReduce<32>(1, gpu::Sum());
  if (mistake == Mistake::kPack) gpu::LoadPack<4>(out + 1);
  if (mistake != Mistake::kTwoBarriers) gpu::SyncWarp();
  __syncthreads();
  out[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}

TEST(EmulatorChecks, StopAKernelAndLeaveTheDeviceUsable) {
  const auto run = [](Mistake mistake) { return Ints({}, Misbehave, 2, 64, 0, mistake); };
  ExpectError({"divergent barrier", "32 of 64", "emulator_test.cu:", "32 have returned"},
              [&] { run(Mistake::kSkipBarrier); });
  ExpectError({"divergent barrier", "and others at"}, [&] { run(Mistake::kTwoBarriers); });
  ExpectError({"divergent warp"}, [&] { run(Mistake::kTwoWarpCalls); });
  ExpectError({"power of two"}, [&] { run(Mistake::kWidth); });
  ExpectError({"kThreads"}, [&] { run(Mistake::kBlockSize); });
  ExpectError({"misaligned"}, [&] { run(Mistake::kPack); });
  EXPECT_EQ(run(Mistake::kNone), std::vector<int>(128, 1));
}

__global__ void WriteAt(int* out, int index) {
  if (threadIdx.x == 0) out[index] = 1;
}

__global__ void ReadAt(int* out, int index) {
  if (threadIdx.x == 0) out[0] = out[index];
}

TEST(EmulatorMemory, CatchesGlobalOverruns) {
  const char* report = "overrun of device memory|AddressSanitizer";
  EXPECT_EQ(Ints({}, WriteAt, 1, 64, 0, 63).back(), 1);
  EXPECT_DEATH(Ints({}, WriteAt, 1, 64, 0, 64), report);  // on the guard page
  EXPECT_DEATH(Ints({}, ReadAt, 1, 64, 0, 64), report);
  EXPECT_DEATH(Ints({}, WriteAt, 1, 5, 0, 5), report);  // in the padding
  EXPECT_DEATH(Ints({}, WriteAt, 1, 5, 0, -1), report);
  if (SCULL_GPU_ASAN) {
    EXPECT_DEATH(Ints({}, ReadAt, 1, 5, 0, 5), "AddressSanitizer");
  }
}

__global__ void WriteDynamicShared(int*, int index) { gpu::DynamicShared<int>()[index] = 1; }

__global__ void WriteStaticShared(int* out, int index) {
  __shared__ int slots[8];
  slots[index] = 1;
  out[0] = slots[7];
}

TEST(EmulatorMemory, CatchesSharedOverruns) {
  EXPECT_DEATH(Ints({}, WriteDynamicShared, 1, 1, 32, 8), "bad access by thread \\(0, 0, 0\\)");
  EXPECT_EQ(Ints({}, WriteStaticShared, 1, 1, 0, 7), std::vector{1});
  if (SCULL_GPU_ASAN) {
    EXPECT_DEATH(Ints({}, WriteDynamicShared, 1, 1, 20, 5), "AddressSanitizer");
    EXPECT_DEATH(Ints({}, WriteStaticShared, 1, 1, 0, 8), "out of bounds|AddressSanitizer");
  }
}

TEST(EmulatorMemory, IsClosedToTheHost) {
  const GpuContext context;
  const Buffer<int> buffer(context, std::vector{5});
  const auto peek = [&] { return *static_cast<volatile int*>(buffer.data()); };
  EXPECT_DEATH(peek(), "the host touched device memory");
  {
    const emulator::DeviceAccess access({buffer.data(), nullptr});
    EXPECT_EQ(peek(), 5);
  }
  gpu::Launch(context, WriteAt, 1, 1, 0, buffer.data(), 0);
  EXPECT_DEATH(peek(), "the host touched device memory");
  EXPECT_DEATH(std::thread(peek).join(), "the host touched device memory");
}

TEST(EmulatorMemory, LargeBlocksAreClosedAfterAWait) {
  const GpuContext context;
  const Buffer<int> buffer(context, 1 << 19);
  gpu::Launch(context, WriteAt, 1, 1, 0, buffer.data(), 0);
  context.Synchronize();
  EXPECT_DEATH(*static_cast<volatile int*>(buffer.data()) = 2, "the host touched device memory");
}

__global__ void ReduceWithoutLaneOne(int* out) {
  if (threadIdx.x == 1) return;
  out[threadIdx.x] = gpu::IsNan(gpu::WarpReduce(1.0f, gpu::Sum(), 2));
}

TEST(EmulatorMemory, ALaneThatHasReturnedGivesNan) {
  EXPECT_EQ(Ints({}, ReduceWithoutLaneOne, 1, 4, 0), (std::vector{1, 0, 0, 0}));
}

TEST(EmulatorMemory, StartsAsNanEvenWhenReused) {
  const GpuContext context;
  const float* first = Buffer<float>(context, std::vector<float>(9, 1)).data();
  const Buffer<float> second(context, 9);
  EXPECT_EQ(second.data(), first);
  for (const float value : second.Read()) EXPECT_TRUE(std::isnan(value));
}

TEST(EmulatorMemory, ChecksBothEndsOfACopy) {
  const GpuContext context;
  const Buffer<int> device(context, 64);
  int host[65] = {};
  const Place cpu = Place::Cpu(), gpu = Place::Gpu();
  ExpectError({"target", "device memory"}, [&] { context.Copy({host, gpu, host + 1, cpu, 4}); });
  ExpectError({"source", "260 bytes"}, [&] { context.Copy({host, cpu, device.data(), gpu, 260}); });
  ExpectError({"target", "said to be the host's"}, [&] {
    context.Copy({device.data(), cpu, device.data() + 1, gpu, 4});
  });
}

struct Arguments {
  char flag;  // padding follows
  int64_t size;
  int rows, columns;
  const int* in;
};

__global__ void CopyFirst(int* out, Arguments arguments) { *out = *arguments.in; }

TEST(EmulatorPointers, AKernelGivenHostMemoryDoesNotStart) {
  const GpuContext context;
  const Buffer<int> device(context, 1);
  std::vector<int> heap(1);
  int stack = 0;
  for (int* host : {heap.data(), &stack}) {
    ExpectError({"argument 1", "host pointer"},
                [&] { gpu::Launch(context, WriteAt, 1, 1, 0, host, 0); });
    ExpectError({"argument 2", "host pointer at byte 24"}, [&] {
      gpu::Launch(context, CopyFirst, 1, 1, 0, device.data(), Arguments{.in = host});
    });
    ExpectError({"host pointer"},
                [&] { gpu::ForEach(context, 1, [=] __device__(int64_t i) { host[i] = 1; }); });
    ExpectError({"host pointer"}, [&] { emulator::DeviceAccess access({device.data(), host}); });
    EXPECT_EQ(*host, 0);
  }
}

TEST(EmulatorPointers, PaddingAndIntegersAreNotPointers) {
  const GpuContext context;
  const Buffer<int> in(context, std::vector{3}), out(context, 1);
  Arguments arguments{};
  const void* stale = &arguments;
  std::memcpy(static_cast<void*>(&arguments), &stale, sizeof(stale));
  arguments.in = in.data();
  for (int bit = 0; bit < 63; ++bit) {
    arguments.size = int64_t{1} << bit;
    arguments.rows = arguments.columns = 1 << bit % 31;
    gpu::Launch(context, CopyFirst, 1, 1, 0, out.data(), arguments);
  }
  EXPECT_EQ(out.Read(), std::vector{3});
}

__global__ void Follow(int* out, const int* const* table) { *out = **table; }

TEST(EmulatorPointers, MayBeKeptInDeviceMemory) {
  const GpuContext context;
  const Buffer<int> in(context, std::vector{3}), out(context, 1);
  const Buffer<const int*> table(context, std::vector<const int*>{in.data()});
  gpu::Launch(context, Follow, 1, 1, 0, out.data(), table.data());
  EXPECT_EQ(out.Read(), std::vector{3});
}

TEST(EmulatorOptions, ComeFromTheEnvironment) {
  const auto with = [](const char* variable, const char* value, const auto& check) {
    const char* old = std::getenv(variable);
    const std::string saved = old != nullptr ? old : "";
    setenv(variable, value, 1);
    check();
    old != nullptr ? setenv(variable, saved.c_str(), 1) : unsetenv(variable);
  };
  const auto refused = [](const char* words) {
    return [=] { ExpectError({"cannot use gpu:0", words}, [] { GpuContext(); }); };
  };
  with("SCULL_EMU_WARP_SIZE", "64", [] { EXPECT_EQ(GpuContext().warp_size(), 64); });
  with("SCULL_EMU_ORDER", "reverse",
       [] { EXPECT_EQ(emulator::CurrentOptions().order, Order::kReverse); });
  with("SCULL_EMU_SEED", "17", [] { EXPECT_EQ(emulator::CurrentOptions().seed, 17); });
  with("SCULL_EMU_WARP_SIZE", "48", refused("32 or 64"));
  with("SCULL_EMU_ORDER", "sideways", refused("sideways"));
  with("SCULL_EMU_SEED", "1x", refused("SCULL_EMU_SEED"));
  with("SCULL_EMU_DEVICES", "0", refused("no devices"));
}

// The emulator refuses a stream whose device is not the current one.
TEST(EmulatorOptions, AContextSelectsItsDeviceAndRestoresTheCallers) {
  const emulator::ScopedOptions scope({.devices = 3});
  const gpu::ScopedDevice callers(Place::Gpu(2));
  {
    const GpuContext context(1);
    const Buffer<int> out(context, std::vector{0});
    gpu::Launch(context, WriteAt, 1, 1, 0, out.data(), 0);
    EXPECT_EQ(out.Read(), std::vector{1});
  }
  EXPECT_EQ(gpu::runtime::ExchangeDevice(2), 2);
}

}  // namespace
}  // namespace scull::test
