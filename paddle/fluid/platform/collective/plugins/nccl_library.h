// Internal: the part of NCCL's interface that we call, as it has been since 2.7. RCCL's is the
// same. Building needs neither; where nccl.h is at hand, nccl_library_check.cu.cc compares the two.
#pragma once

#include <cstddef>

#include "paddle/fluid/platform/collective/plugin_interface.h"

namespace scull::collective::nccl {

enum Result : int { kSuccess = 0, kInvalidUsage = 5 };
enum Type : int { kUint8 = 1, kInt32 = 2, kInt64 = 4, kFloat32 = 7, kFloat64 = 8 };
enum Op : int { kSum = 0, kMax = 2, kMin = 3 };
using Comm = struct CommObject*;
using Stream = struct StreamObject*;

struct Functions {
  Result (*get_version)(int* version);
  const char* (*get_error_string)(Result);
  Result (*get_unique_id)(ScullNcclId*);
  Result (*comm_init_rank)(Comm*, int size, ScullNcclId, int rank);
  Result (*comm_get_async_error)(Comm, Result* error);
  Result (*comm_destroy)(Comm);
  Result (*comm_abort)(Comm);
  Result (*group_start)();
  Result (*group_end)();
  Result (*all_reduce)(const void* in, void* out, size_t count, Type, Op, Comm, Stream);
  Result (*reduce_scatter)(const void* in, void* out, size_t out_count, Type, Op, Comm, Stream);
  Result (*all_gather)(const void* in, void* out, size_t in_count, Type, Comm, Stream);
  Result (*broadcast)(const void* in, void* out, size_t count, Type, int root, Comm, Stream);
  Result (*send)(const void* in, size_t count, Type, int peer, Comm, Stream);
  Result (*recv)(void* out, size_t count, Type, int peer, Comm, Stream);
};

// X(member, NCCL's name) for each of them.
#define SCULL_NCCL_FUNCTIONS(X)                  \
  X(get_version, ncclGetVersion)                 \
  X(get_error_string, ncclGetErrorString)        \
  X(get_unique_id, ncclGetUniqueId)              \
  X(comm_init_rank, ncclCommInitRank)            \
  X(comm_get_async_error, ncclCommGetAsyncError) \
  X(comm_destroy, ncclCommDestroy)               \
  X(comm_abort, ncclCommAbort)                   \
  X(group_start, ncclGroupStart)                 \
  X(group_end, ncclGroupEnd)                     \
  X(all_reduce, ncclAllReduce)                   \
  X(reduce_scatter, ncclReduceScatter)           \
  X(all_gather, ncclAllGather)                   \
  X(broadcast, ncclBroadcast)                    \
  X(send, ncclSend)                              \
  X(recv, ncclRecv)

}  // namespace scull::collective::nccl
