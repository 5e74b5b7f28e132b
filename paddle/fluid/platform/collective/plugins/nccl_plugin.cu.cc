// libscull_nccl.so and libscull_rccl.so.
#include <memory>
#include <thread>
#include <utility>

#include "paddle/fluid/platform/collective/environment.h"
#include "paddle/fluid/platform/collective/plugins/nccl_library.h"
#include "paddle/fluid/platform/collective/plugins/support.h"
#include "paddle/fluid/platform/dynload/shared_library.h"
#include "paddle/fluid/platform/gpu/back_end.h"

#if SCULL_GPU_HIP
#include <hip/hip_runtime_api.h>
#define VENDOR(name) hip##name
#elif SCULL_GPU_CUDA
#include <cuda_runtime_api.h>
#define VENDOR(name) cuda##name
#endif

namespace scull::collective::nccl {
namespace {

Functions api;

struct Communicator {
  Comm handle;  // null once it has been aborted
  int rank, size;
};

dynload::SharedLibrary OpenLibrary() {
  if (const char* file = Variable("SCULL_NCCL_LIBRARY")) return {file};
#if SCULL_GPU_HIP
  dynload::SharedLibrary library = {"librccl.so.1", "/opt/rocm/lib/librccl.so"};
  // Every ROCm has that name, but a stream means nothing to another release's runtime.
  if (library.Find("hipStreamQuery") != reinterpret_cast<void*>(&hipStreamQuery)) {
    Fail(ErrorCode::kUnavailable, "{} is for another release of ROCm", library.file());
  }
  return library;
#elif SCULL_GPU_CUDA
  return {"libnccl.so.2", "/usr/local/cuda/lib64/libnccl.so.2"};
#else
  // Only a stand-in within the program itself can reach the emulator's memory.
  dynload::SharedLibrary program = {""};
  if (program.Find("ncclGetVersion") == nullptr) {
    Fail(ErrorCode::kUnavailable, "the emulator's memory travels through the host");
  }
  return program;
#endif
}

bool IsIdle([[maybe_unused]] void* stream) {
#ifdef VENDOR
  const auto status = VENDOR(StreamQuery)(static_cast<VENDOR(Stream_t)>(stream));
  if (status == VENDOR(ErrorNotReady)) {
    static_cast<void>(VENDOR(GetLastError)());  // HIP would remember it as an error
    return false;
  }
  if (status != VENDOR(Success)) {
    Fail(ErrorCode::kUnavailable, "a collective failed on the GPU: {}",
         VENDOR(GetErrorString)(status));
  }
#endif
  return true;
}

void Check(Result result, const char* action) {
  if (result == kSuccess) return;
  Fail(ErrorCode::kUnavailable, "NCCL failed to {}: {}", action, api.get_error_string(result));
}

void AllGather(const Communicator& ranks, const ScullCall& call, Stream stream) {
  auto* const out = static_cast<std::byte*>(call.out);
  const auto bytes = [&](int rank) { return call.offsets[rank + 1] - call.offsets[rank]; };
  bool equal = true;
  for (int rank = 0; rank < ranks.size; ++rank) equal = equal && bytes(rank) == call.count;
  if (equal) {
    return Check(api.all_gather(out + call.offsets[ranks.rank], out, call.count, kUint8,
                                ranks.handle, stream),
                 "all-gather");
  }
  Check(api.group_start(), "start a group of calls");
  Result result = kSuccess;
  for (int root = 0; root < ranks.size && result == kSuccess; ++root) {
    if (bytes(root) == 0) continue;
    std::byte* const part = out + call.offsets[root];
    result = api.broadcast(part, part, bytes(root), kUint8, root, ranks.handle, stream);
  }
  const Result ended = api.group_end();
  Check(result != kSuccess ? result : ended, "all-gather");
}

void Enqueue(const Communicator& ranks, const ScullCall& call) {
  constexpr Type kTypes[] = {kUint8, kInt32, kInt64, kFloat32, kFloat64};
  constexpr Op kOps[] = {kSum, kMax, kMin};
  const Type type = kTypes[call.element];
  const Op op = kOps[call.reduction];
  auto* const comm = ranks.handle;
  auto* const stream = static_cast<Stream>(call.stream);
  switch (call.operation) {
    case kScullAllReduce:
      return Check(api.all_reduce(call.out, call.out, call.count, type, op, comm, stream),
                   "all-reduce");
    case kScullReduceScatter:
      return Check(api.reduce_scatter(call.in, call.out, call.count, type, op, comm, stream),
                   "reduce-scatter");
    case kScullAllGather:
      return AllGather(ranks, call, stream);
    case kScullBroadcast:
      return Check(api.broadcast(call.out, call.out, call.count, type, call.peer, comm, stream),
                   "broadcast");
    case kScullSend:
      return Check(api.send(call.in, call.count, type, call.peer, comm, stream), "send");
    case kScullReceive:
      return Check(api.recv(call.out, call.count, type, call.peer, comm, stream), "receive");
  }
}

// A kernel whose peer is gone never ends, and neither would a plain wait for the stream.
void Wait(const Communicator& ranks, const ScullCall& call) {
  const Stopwatch stopwatch;
  while (true) {
    const bool idle = IsIdle(call.stream);
    Result error = kSuccess;
    Check(api.comm_get_async_error(ranks.handle, &error), "report its state");
    Check(error, "reach another rank");
    if (idle) return;
    if (stopwatch.seconds() > call.timeout) {
      Fail(ErrorCode::kUnavailable,
           "rank {} waited {} s for NCCL; SCULL_COLLECTIVE_TIMEOUT sets that limit", ranks.rank,
           call.timeout);
    }
    std::this_thread::yield();
  }
}

ScullFailure Describe(const char** description) {
  return Guarded([&] {
    const dynload::SharedLibrary library = OpenLibrary();
#define SCULL_BIND(member, name) library.Bind(#name, &api.member);
    SCULL_NCCL_FUNCTIONS(SCULL_BIND)
    int code = 0;
    Check(api.get_version(&code), "tell its version");
    const int major = code < 10000 ? 1000 : 10000;  // it gained a digit in 2.9
    *description = Keep(
        fmt::format("{} ({}.{}.{})", library.file(), code / major, code % major / 100, code % 100)
            .c_str());
  });
}

ScullFailure MakeId(ScullNcclId* id) {
  return Guarded([&] { Check(api.get_unique_id(id), "make an id"); });
}

ScullFailure Join(const ScullNcclId* id, int32_t rank, int32_t size, void** communicator) {
  return Guarded([&] {
    Comm handle = nullptr;
    const Result result = api.comm_init_rank(&handle, size, *id, rank);
    if (result == kInvalidUsage) return;
    Check(result, "connect the ranks");
    *communicator = new Communicator{handle, rank, size};
  });
}

ScullFailure Run(void* communicator, const ScullCall* call) {
  auto& ranks = *static_cast<Communicator*>(communicator);
  const ScullFailure failure = Guarded([&] {
    Enqueue(ranks, *call);
    Wait(ranks, *call);
  });
  // That stops its kernels, so that the stream can drain.
  if (failure != nullptr) api.comm_abort(std::exchange(ranks.handle, nullptr));
  return failure;
}

void Close(void* communicator) {
  const std::unique_ptr<Communicator> ranks(static_cast<Communicator*>(communicator));
  if (ranks->handle == nullptr) return;
  // Destroying it may wait for the other ranks, which do not know of this one's exception.
  (std::uncaught_exceptions() > 0 ? api.comm_abort : api.comm_destroy)(ranks->handle);
}

}  // namespace

SCULL_PLUGIN_EXPORT const ScullNcclPlugin scull_nccl_plugin = {
    {kScullPluginVersion, Describe, Run, Close}, MakeId, Join};

}  // namespace scull::collective::nccl
