// Usage: troubled_job TROUBLE. A job whose rank 1 has that trouble; see troubled_job_test.sh.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <string_view>

#include "paddle/fluid/platform/collective/environment.h"
#include "paddle/fluid/platform/collective/group.h"
#include "paddle/fluid/platform/device_context_manager.h"

namespace scull::collective {
namespace {

// As a host program would, such as mpi4py.
template <typename... Arguments>
void CallMpi(const char* name, Arguments... arguments) {
  void* function = dlsym(dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL), name);
  SCULL_ENFORCE(reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0, "{}", name);
}

void SumOnTheGpu(Group& world) {
  const auto gpu = DeviceContextManager().Create(Place::Gpu());
  Scratch scratch(*gpu);
  float* const x = scratch.Take<float>(1);
  float value = 1;
  gpu->Copy({x, gpu->place(), &value, Place::Cpu(), sizeof(value)});
  world.AllReduce(*gpu, x, x, 1, Reduction::kSum);
  gpu->Copy({&value, Place::Cpu(), x, gpu->place(), sizeof(value)});
  std::printf("%g by %s\n", value, world.uses_nccl() ? "NCCL" : "MPI");
}

void Work(std::string_view trouble) {
  Group& world = World();
  world.Barrier();
  if (trouble == "gpu") SumOnTheGpu(world);
  if (world.rank() == 1) {
    if (trouble == "killed") std::raise(SIGKILL);
    if (trouble == "throws") Fail(ErrorCode::kInvalidArgument, "a bad batch");
    if (trouble == "aborts") world.Abort(7);
    if (trouble == "stuck") pause();
    if (trouble.ends_with("leaves")) return;
    if (trouble == "forks") {
      if (fork() == 0) std::exit(0);  // NOLINT(concurrency-mt-unsafe)
      wait(nullptr);
    }
  }
  if (trouble == "stuck") world.set_timeout(std::chrono::milliseconds(200));
  int32_t ranks = 1;
  if (trouble == "sender_leaves" && world.rank() == 0) world.Receive(kHost, &ranks, 1, 1);
  world.AllReduce(kHost, &ranks, &ranks, 1, Reduction::kSum);
  if (trouble == "finishes_late" && world.rank() == 1) usleep(300'000);
  std::printf("%d ranks\n", ranks);
}

void Run(std::string_view trouble) {
  const char* rank = Variable("OMPI_COMM_WORLD_RANK");
  if (trouble == "never_joins" && rank != nullptr && *rank == '1') pause();
  const bool hosted = trouble.starts_with("hosted");
  if (hosted) {
    constexpr int kSingle = 0, kSerialized = 2;  // MPI's levels of support for threads
    const int level = trouble.starts_with("hosted_serialized") ? kSerialized : kSingle;
    int provided = 0;
    CallMpi<int*, char***>("MPI_Init_thread", nullptr, nullptr, level, &provided);
  }
  if (trouble == "hosted_joins_before_thread") World();
  if (trouble.ends_with("thread")) {
    std::async(std::launch::async, Work, trouble).get();
  } else {
    Work(trouble);
  }
  if (hosted) CallMpi("MPI_Finalize");
}

}  // namespace
}  // namespace scull::collective

int main(int argc, char** argv) {
  try {
    scull::collective::Run(argc > 1 ? argv[1] : "");
  } catch (const scull::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
