#include "paddle/fluid/platform/collective/channel.h"

#include "paddle/fluid/platform/build_config.h"
#include "paddle/fluid/platform/gpu/gpu_context.h"
#include "paddle/fluid/platform/gpu/scoped_device.h"

namespace scull::collective {
namespace {

using dynload::Require;

// These follow ScullOperation.
constexpr int64_t kBarrier = kScullReceive + 1;
constexpr int64_t kSplit = kScullReceive + 2;
constexpr const char* kNames[] = {"all-reduce", "reduce-scatter", "all-gather", "broadcast",
                                  "send",       "receive",        "barrier",    "split"};

void Check(ScullFailure failure) {
  if (failure == nullptr) return;
  const std::string reason = failure;  // the next call may overwrite it
  Require<Mpi>().give_up(reason.c_str());
  throw Error(ErrorCode::kUnavailable, reason);
}

// Calls `body` with the device current, as NCCL needs it.
template <typename Body>
void OnDevice([[maybe_unused]] Place place, const Body& body) {
#if SCULL_WITH_GPU
  const gpu::ScopedDevice current(place);
#endif
  body();
}

void* StreamOf([[maybe_unused]] const DeviceContext& gpu) {
#if SCULL_WITH_GPU
  return static_cast<const GpuContext&>(gpu).stream();
#else
  return nullptr;
#endif
}

// A number that stands for all the counts of a call.
int64_t Extent(const ScullCall& call, int size) {
  if (call.operation != kScullAllGather) return call.count;
  uint64_t hash = 0;
  for (int rank = 1; rank <= size; ++rank) hash = hash * 0x9E3779B97F4A7C15 + call.offsets[rank];
  return static_cast<int64_t>(hash);
}

}  // namespace

Channel::~Channel() {
  Require<Mpi>().base.close(members_.communicator);
  if (nccl_ != nullptr) Require<Nccl>().base.close(nccl_);
}

void Channel::Run(const DeviceContext* gpu, ScullCall call, int64_t in_bytes, int64_t out_bytes) {
  bool by_nccl = false;
  if (call.operation == kScullSend || call.operation == kScullReceive) {
    by_nccl = Greet(call, gpu != nullptr && uses_nccl());
  } else {
    Meet({call.operation, call.element, call.reduction, call.peer, Extent(call, members_.size),
          gpu != nullptr},
         call.timeout);
    if (gpu != nullptr && !tried_nccl_) ConnectNccl(gpu->place(), call.timeout);
    by_nccl = uses_nccl();
  }
  if (in_bytes == 0 && out_bytes == 0) return;
  if (gpu == nullptr) return OverMpi(call);
  if (by_nccl) return OverNccl(*gpu, call);
  ThroughHost(*gpu, call, in_bytes, out_bytes);
}

void Channel::Barrier(double timeout) { Meet({kBarrier}, timeout); }

ScullMembership Channel::Split(int color, int key, double timeout) {
  Meet({kSplit}, timeout);
  ScullMembership part = {};
  Check(Require<Mpi>().split(members_.communicator, color, key, &part));
  return part;
}

void Channel::Meet(const Signature& mine, double timeout) {
  // The maximum of the complements is the complement of the minimum.
  for (int field = 0; field < kFields; ++field) {
    message_[field] = mine[field];
    message_[kFields + field] = ~mine[field];
  }
  OverMpi({.operation = kScullAllReduce,
           .element = kScullInt64,
           .reduction = kScullMax,
           .out = message_.data(),
           .count = std::ssize(message_),
           .timeout = timeout});
  const auto most = [&](int field) { return message_[field]; };
  const auto least = [&](int field) { return ~message_[kFields + field]; };
  SCULL_ENFORCE(most(kOperation) == least(kOperation), "one rank called {} where another called {}",
                kNames[least(kOperation)], kNames[most(kOperation)]);
  constexpr const char* kWhat[] = {"", "type", "reduction", "root", "count", "kind of device"};
  for (int field = kElement; field < kFields; ++field) {
    SCULL_ENFORCE(most(field) == least(field), "{}: the ranks differ in the {}",
                  kNames[mine[kOperation]], kWhat[field]);
  }
}

bool Channel::Greet(const ScullCall& call, bool with_nccl) {
  int64_t* const mine = message_.data();
  int64_t* const theirs = mine + kFields;
  mine[kOperation] = call.operation;
  mine[kCount] = call.count;
  mine[kOnGpu] = with_nccl;
  const bool sends = call.operation == kScullSend;
  for (const ScullOperation step : {call.operation, sends ? kScullReceive : kScullSend}) {
    OverMpi({.operation = step,
             .peer = call.peer,
             .in = mine,
             .out = theirs,
             .count = sizeof(Signature),
             .timeout = call.timeout});
  }
  SCULL_ENFORCE(theirs[kOperation] != call.operation, "send: rank {} is sending too", call.peer);
  SCULL_ENFORCE(theirs[kCount] == call.count, "{}: this rank has {} bytes, and rank {} has {}",
                kNames[call.operation], call.count, call.peer, theirs[kCount]);
  return with_nccl && theirs[kOnGpu] != 0;
}

bool Channel::AllHave(bool condition, double timeout) {
  message_[0] = condition;
  OverMpi({.operation = kScullAllReduce,
           .element = kScullInt64,
           .reduction = kScullMin,
           .out = message_.data(),
           .count = 1,
           .timeout = timeout});
  return message_[0] != 0;
}

void Channel::ConnectNccl(Place place, double timeout) {
  tried_nccl_ = true;
  const Nccl* nccl = dynload::Loaded<Nccl>::Get().api();
  if (!AllHave(nccl != nullptr, timeout) || nccl == nullptr) return;
  OnDevice(place, [&] {
    ScullNcclId id = {};
    if (members_.rank == 0) Check(nccl->make_id(&id));
    OverMpi({.operation = kScullBroadcast, .out = &id, .count = sizeof(id), .timeout = timeout});
    void* communicator = nullptr;
    Check(nccl->join(&id, members_.rank, members_.size, &communicator));
    if (AllHave(communicator != nullptr, timeout)) {
      nccl_ = communicator;
      nccl_place_ = place;
    } else if (communicator != nullptr) {
      nccl->base.close(communicator);
    }
  });
}

void Channel::OverNccl(const DeviceContext& gpu, ScullCall call) {
  if (gpu.place() != nccl_place_) {
    Check(fmt::format("this group works on {}, but got memory on {}", nccl_place_, gpu.place())
              .c_str());
  }
  call.stream = StreamOf(gpu);
  OnDevice(nccl_place_, [&] { Check(Require<Nccl>().base.run(nccl_, &call)); });
}

void Channel::ThroughHost(const DeviceContext& gpu, ScullCall call, int64_t in_bytes,
                          int64_t out_bytes) {
  Scratch scratch(gpu);
  std::byte* const host_in = scratch.TakeHost<std::byte>(in_bytes).data();
  std::byte* const host_out = scratch.TakeHost<std::byte>(out_bytes).data();
  auto* const out = static_cast<std::byte*>(call.out);
  const auto download = [&](void* to, const void* from, int64_t bytes) {
    if (bytes > 0) gpu.Copy({to, Place::Cpu(), from, gpu.place(), bytes});
  };

  download(host_in, call.in, in_bytes);
  if (call.operation == kScullAllGather) {
    const int64_t start = call.offsets[members_.rank];
    download(host_out + start, out + start, call.count);
  } else if (call.operation == kScullAllReduce ||
             (call.operation == kScullBroadcast && call.peer == members_.rank)) {
    download(host_out, out, out_bytes);
  }
  call.in = host_in;
  call.out = host_out;
  OverMpi(call);
  if (out_bytes > 0) gpu.Copy({out, gpu.place(), host_out, Place::Cpu(), out_bytes});
}

void Channel::OverMpi(const ScullCall& call) {
  Check(Require<Mpi>().base.run(members_.communicator, &call));
}

}  // namespace scull::collective
