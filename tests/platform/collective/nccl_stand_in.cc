// NCCL for the emulator, made of collectives on the host. The plug-in finds it in the program.
// With STAND_IN_FAULT set to "shared" it refuses the ranks, and with "remote" it loses one.
#include <cstring>
#include <string_view>

#include "paddle/fluid/platform/collective/environment.h"
#include "paddle/fluid/platform/collective/group.h"
#include "paddle/fluid/platform/collective/plugins/nccl_library.h"
#include "paddle/fluid/platform/gpu/emulator/emulator.h"

namespace scull::collective::nccl {

struct CommObject {
  Group group;
};

namespace {

constexpr auto kRemoteError = static_cast<Result>(6);

bool HasFault(std::string_view name) {
  const char* fault = Variable("STAND_IN_FAULT");
  return fault != nullptr && fault == name;
}

// A copy on the host of some device memory, which must be device memory.
template <typename T>
std::vector<T> Read(const void* device, size_t count) {
  const gpu::emulator::DeviceAccess access({device});
  return {static_cast<const T*>(device), static_cast<const T*>(device) + count};
}

template <typename T>
void Write(void* device, const std::vector<T>& values) {
  const gpu::emulator::DeviceAccess access({device});
  std::memcpy(device, values.data(), values.size() * sizeof(T));
}

template <typename T>
void ReduceAs(const void* in, void* out, size_t count, bool scatter, Op op, Group& group) {
  const Reduction reduction = op == kSum   ? Reduction::kSum
                              : op == kMax ? Reduction::kMax
                                           : Reduction::kMin;
  const std::vector<T> terms = Read<T>(in, scatter ? count * group.size() : count);
  std::vector<T> result(count);
  if (scatter) {
    group.ReduceScatter(kHost, terms.data(), result.data(), count, reduction);
  } else {
    group.AllReduce(kHost, terms.data(), result.data(), count, reduction);
  }
  Write(out, result);
}

Result Reduce(const void* in, void* out, size_t count, bool scatter, Type type, Op op, Comm comm) {
  if (type == kInt32) ReduceAs<int32_t>(in, out, count, scatter, op, comm->group);
  if (type == kInt64) ReduceAs<int64_t>(in, out, count, scatter, op, comm->group);
  if (type == kFloat32) ReduceAs<float>(in, out, count, scatter, op, comm->group);
  if (type == kFloat64) ReduceAs<double>(in, out, count, scatter, op, comm->group);
  return kSuccess;
}

Result OnlyBytes(Type type) { return type == kUint8 ? kSuccess : kInvalidUsage; }

}  // namespace

extern "C" {

Result ncclGetVersion(int* version) { return *version = 22809, kSuccess; }
const char* ncclGetErrorString(Result /*result*/) { return "a remote process exited"; }
Result ncclGroupStart() { return kSuccess; }
Result ncclGroupEnd() { return kSuccess; }
Result ncclCommDestroy(Comm comm) { return delete comm, kSuccess; }
Result ncclCommAbort(Comm comm) { return ncclCommDestroy(comm); }

Result ncclGetUniqueId(ScullNcclId* id) {
  id->bytes[127] = static_cast<char>(World().rank());
  return kSuccess;
}

// The whole world must call it at once, though with several ids.
Result ncclCommInitRank(Comm* comm, int size, ScullNcclId id, int rank) {
  if (HasFault("shared")) return kInvalidUsage;
  *comm = new CommObject{World().Split(id.bytes[127], rank)};
  return (*comm)->group.size() == size ? kSuccess : kRemoteError;
}

Result ncclCommGetAsyncError(Comm /*comm*/, Result* error) {
  *error = HasFault("remote") ? kRemoteError : kSuccess;
  return kSuccess;
}

Result ncclAllReduce(const void* in, void* out, size_t count, Type type, Op op, Comm comm, Stream) {
  return Reduce(in, out, count, /*scatter=*/false, type, op, comm);
}

Result ncclReduceScatter(const void* in, void* out, size_t count, Type type, Op op, Comm comm,
                         Stream) {
  return Reduce(in, out, count, /*scatter=*/true, type, op, comm);
}

Result ncclAllGather(const void* in, void* out, size_t count, Type type, Comm comm, Stream) {
  std::vector<char> all(count * comm->group.size());
  comm->group.AllGather(kHost, Read<char>(in, count).data(), all.data(), count);
  Write(out, all);
  return OnlyBytes(type);
}

Result ncclBroadcast(const void* in, void* out, size_t count, Type type, int root, Comm comm,
                     Stream) {
  std::vector<char> bytes = Read<char>(in, count);
  comm->group.Broadcast(kHost, bytes.data(), count, root);
  Write(out, bytes);
  return OnlyBytes(type);
}

Result ncclSend(const void* in, size_t count, Type type, int peer, Comm comm, Stream) {
  comm->group.Send(kHost, Read<char>(in, count).data(), count, peer);
  return OnlyBytes(type);
}

Result ncclRecv(void* out, size_t count, Type type, int peer, Comm comm, Stream) {
  std::vector<char> bytes(count);
  comm->group.Receive(kHost, bytes.data(), count, peer);
  Write(out, bytes);
  return OnlyBytes(type);
}

}  // extern "C"

}  // namespace scull::collective::nccl
