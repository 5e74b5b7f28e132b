#include "paddle/fluid/platform/gpu/recording.h"

#include <thread>

#include "paddle/fluid/platform/gpu/device.h"
#include "paddle/fluid/platform/gpu/graph_runtime.h"
#include "tests/platform/gpu/buffer.h"

namespace scull::test {
namespace {

__global__ void AddTerm(int* sum, const int* term, int factor) { *sum += *term * factor; }

TEST(Recording, KeepsArgumentsAndUploadsAndRunsOnlyWhenReplayed) {
  const GpuContext context;
  const Buffer<int> sum(context, std::vector{0});
  const auto work = [&] {
    const Buffer<int> term(context, std::vector{5});
    gpu::Launch(context, AddTerm, 1, 1, 0, sum.data(), term.data(), 2);
  };
  gpu::Recording recording(context);
  ASSERT_TRUE(recording.Rehearse(work));
  ASSERT_TRUE(recording.Capture(work));
  EXPECT_EQ(sum.Read()[0], 10);

  const Buffer<int> later(context, std::vector{-1});  // must not get the term's memory
  recording.Replay();
  recording.Replay();
  EXPECT_EQ(sum.Read()[0], 30);
  EXPECT_EQ(later.Read()[0], -1);
}

TEST(Recording, AWaitOrAnAllocationBreaksOnlyTheCapture) {
  const GpuContext context;
  const auto wait = [&] { context.Synchronize(); };
  EXPECT_FALSE(gpu::Recording(context).Rehearse(wait));
  EXPECT_FALSE(gpu::Recording(context).Capture(wait));
  EXPECT_FALSE(gpu::Recording(context).Capture([&] { context.allocator().Allocate(1 << 20); }));
  EXPECT_EQ(Buffer<int>(context, std::vector{7}).Read()[0], 7);
}

TEST(Recording, SurvivesAFreeOnAnotherThread) {
  const GpuContext context;
  Allocation other = GpuContext().allocator().Allocate(64);  // the last owner of its cache
  EXPECT_TRUE(gpu::Recording(context).Capture([&] { std::thread([&] { other = {}; }).join(); }));
}

#if SCULL_GPU_EMULATED
TEST(Recording, TheEmulatorRefusesPageableCopiesAndFrees) {
  namespace runtime = gpu::runtime;
  const GpuContext context;
  const Buffer<int> buffer(context, 1);
  const int value = 1;
  ExpectError({"pageable", "capture"}, [&] {
    runtime::Capture(context.stream(), [&] {
      runtime::Copy(context.stream(), runtime::Direction::kUpload, buffer.data(), 0, &value, 0,
                    sizeof(value), 1);
    });
  });
  void* const memory = runtime::Allocate(64);
  ExpectError({"broken the capture"},
              [&] { runtime::Capture(context.stream(), [&] { runtime::Free(0, memory); }); });
}
#endif

}  // namespace
}  // namespace scull::test
