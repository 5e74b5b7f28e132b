// Internal: the C interface between the core and its MPI and NCCL plug-ins. Any change to this file
// needs a new kScullPluginVersion.
#pragma once

#include <cstdint>

extern "C" {

enum : int32_t { kScullPluginVersion = 1 };

enum ScullOperation : int32_t {
  kScullAllReduce,
  kScullReduceScatter,
  kScullAllGather,
  kScullBroadcast,
  kScullSend,
  kScullReceive,
};
enum ScullElement : int32_t { kScullByte, kScullInt32, kScullInt64, kScullFloat32, kScullFloat64 };
enum ScullReduction : int32_t { kScullSum, kScullMax, kScullMin };

// The core has checked it, and the ranks agree on it. All-reduce, all-gather and broadcast work in
// place on `out`. Whatever is not a reduction moves bytes.
struct ScullCall {
  ScullOperation operation;
  ScullElement element;
  ScullReduction reduction;
  int32_t peer;  // the root, the receiver or the sender
  const void* in;
  void* out;
  int64_t count;           // of this rank's part
  const int64_t* offsets;  // all-gather: where each rank's part starts, and where the last ends
  void* stream;            // for GPU memory
  double timeout;          // in seconds
};

struct ScullMembership {
  void* communicator;
  int32_t rank, size;
};

// Null for success, or a message that lives until the thread's next call.
using ScullFailure = const char*;

// How each plug-in's one exported table starts.
struct ScullPlugin {
  int32_t version;
  // Opens the vendor's library, and names it.
  ScullFailure (*open)(const char** description);
  // Returns when the call is done on this rank.
  ScullFailure (*run)(void* communicator, const ScullCall* call);
  // The communicator is of no use afterwards.
  void (*close)(void* communicator);
};

// Exported as scull_mpi_plugin.
struct ScullMpiPlugin {
  ScullPlugin base;
  ScullFailure (*join)(double timeout, ScullMembership* world, int32_t* local_rank);
  // Has no timeout, so the ranks should have met just before.
  ScullFailure (*split)(void* communicator, int32_t color, int32_t key, ScullMembership* part);
  // Makes every later call fail, and the end of this process end the job.
  void (*give_up)(const char* reason);
  void (*abort)(int32_t status);
};

struct ScullNcclId {
  char bytes[128];
};

// Exported as scull_nccl_plugin. Calls need the communicator's device to be the current one.
struct ScullNcclPlugin {
  ScullPlugin base;
  ScullFailure (*make_id)(ScullNcclId* id);
  // Leaves the communicator null if NCCL refuses these ranks, as it does when two share a GPU.
  ScullFailure (*join)(const ScullNcclId* id, int32_t rank, int32_t size, void** communicator);
};

}  // extern "C"

namespace scull::collective {

constexpr int64_t SizeOf(ScullElement element) {
  constexpr int64_t kSizes[] = {1, 4, 8, 4, 8};
  return kSizes[element];
}

}  // namespace scull::collective
