#include "paddle/fluid/platform/collective/group.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <optional>

#include "paddle/fluid/platform/collective/channel.h"
#include "paddle/fluid/platform/collective/environment.h"
#include "paddle/fluid/platform/gpu/gpu_info.h"

namespace scull::collective {
namespace {

constexpr double kDefaultTimeout = 30 * 60;

int64_t Bytes(int64_t count, int64_t element_bytes) {
  int64_t bytes = 0;
  SCULL_ENFORCE(count >= 0 && !__builtin_mul_overflow(count, element_bytes, &bytes),
                "a collective cannot take {} elements", count);
  return bytes;
}

void CheckApart(const void* in, int64_t in_bytes, const void* out, int64_t out_bytes) {
  SCULL_ENFORCE((in != nullptr || in_bytes == 0) && (out != nullptr || out_bytes == 0),
                "a collective got a null pointer");
  const auto from = reinterpret_cast<uintptr_t>(in);
  const auto to = reinterpret_cast<uintptr_t>(out);
  SCULL_ENFORCE(in_bytes == 0 || out_bytes == 0 || from + in_bytes <= to || to + out_bytes <= from,
                "a collective's output must not overlap its input");
}

void CopyWithin(Where where, void* to, const void* from, int64_t bytes) {
  if (to == from || bytes == 0) return;
  CheckApart(from, bytes, to, bytes);
  if (const DeviceContext* gpu = where.gpu()) {
    gpu->Copy({to, gpu->place(), from, gpu->place(), bytes});
  } else {
    std::memcpy(to, from, bytes);
  }
}

ScullMembership Join(const Launch& launch, double timeout, int32_t* local_rank) {
  const dynload::LibraryStatus status = dynload::Status<Mpi>();
  if (!status.available) {
    Fail(ErrorCode::kUnavailable,
         "a launcher started this process ({} is set), but it cannot use MPI to reach the others: "
         "{}",
         launch.variable, status.detail);
  }
  ScullMembership world = {};
  if (const ScullFailure failure = dynload::Require<Mpi>().join(timeout, &world, local_rank)) {
    Fail(ErrorCode::kUnavailable, "cannot join the other processes: {}", failure);
  }
  // Under a launcher that it does not understand, Open MPI makes each process a world of one.
  if (launch.value != (launch.is_rank ? world.rank : world.size)) {
    Fail(ErrorCode::kUnavailable,
         "{} is {}, but MPI says this is rank {} of {}; use Open MPI's mpirun, or srun --mpi=pmix",
         launch.variable, launch.value, world.rank, world.size);
  }
  return world;
}

}  // namespace

struct Group::State {
  void Adopt(const ScullMembership& membership) {
    rank = membership.rank;
    size = membership.size;
    channel.emplace(membership);
  }

  int rank = 0;
  int size = 1;
  int32_t local_rank = 0;
  double timeout = kDefaultTimeout;
  std::optional<Channel> channel;        // if it is part of a job
  std::vector<int64_t> counts, offsets;  // of the last all-gather
};

Group::Group() : state_(std::make_unique<State>()) {}
Group::Group(Group&&) noexcept = default;
Group& Group::operator=(Group&&) noexcept = default;
Group::~Group() = default;

int Group::rank() const { return state_->rank; }
int Group::size() const { return state_->size; }
int Group::local_rank() const { return state_->local_rank; }
bool Group::uses_nccl() const { return state_->channel && state_->channel->uses_nccl(); }

Place Group::LocalGpu() const {
  return Place::Gpu(local_rank() % std::max(1, static_cast<int>(GpuDevices().devices.size())));
}

std::chrono::duration<double> Group::timeout() const {
  return std::chrono::duration<double>(state_->timeout);
}

void Group::set_timeout(std::chrono::duration<double> timeout) {
  SCULL_ENFORCE(timeout.count() > 0, "a timeout must be positive, got {} s", timeout.count());
  state_->timeout = timeout.count();
}

Group Group::Split(int color, int key) {
  SCULL_ENFORCE(color >= 0, "split: the color must be 0 or more, got {}", color);
  Group part;
  part.state_->local_rank = state_->local_rank;
  part.state_->timeout = state_->timeout;
  if (state_->channel) part.state_->Adopt(state_->channel->Split(color, key, state_->timeout));
  return part;
}

void Group::Barrier() {
  if (state_->channel) state_->channel->Barrier(state_->timeout);
}

void Group::Abort(int status) {
  std::fflush(nullptr);
  if (state_->channel) dynload::Require<Mpi>().abort(status);
  std::_Exit(status);
}

ScullCall Group::Moving(ScullOperation operation, const void* in, void* out, int64_t count,
                        int64_t element_bytes, int peer) {
  return {operation, kScullByte, kScullSum, peer, in, out, Bytes(count, element_bytes)};
}

std::span<const int64_t> Group::EqualCounts(int64_t count) {
  state_->counts.assign(size(), count);
  return state_->counts;
}

void Group::Gather(Where where, const void* in, void* out, std::span<const int64_t> counts,
                   int64_t element_bytes) {
  SCULL_ENFORCE(std::ssize(counts) == size(), "all-gather: expected {} counts, got {}", size(),
                counts.size());
  std::vector<int64_t>& offsets = state_->offsets;
  offsets.resize(size() + 1);
  for (int r = 0; r < size(); ++r) {
    const int64_t bytes = Bytes(counts[r], element_bytes);
    SCULL_ENFORCE(!__builtin_add_overflow(offsets[r], bytes, &offsets[r + 1]),
                  "all-gather: the counts are too large");
  }
  ScullCall call = Moving(kScullAllGather, in, out, counts[rank()], element_bytes, 0);
  call.offsets = offsets.data();
  Run(where, call);
}

void Group::Run(Where where, const ScullCall& call) {
  const bool is_message = call.operation == kScullSend || call.operation == kScullReceive;
  SCULL_ENFORCE(call.peer >= 0 && call.peer < size(), "there is no rank {} in a group of {}",
                call.peer, size());
  SCULL_ENFORCE(!is_message || call.peer != rank(), "rank {} cannot send to or receive from itself",
                rank());
  const int64_t bytes = Bytes(call.count, SizeOf(call.element));
  int64_t in_bytes = 0;  // that the channel reads from `in`; the others work in place
  int64_t out_bytes = bytes;
  if (call.operation == kScullReduceScatter) in_bytes = Bytes(bytes, size());
  if (call.operation == kScullAllGather) out_bytes = call.offsets[size()];
  if (call.operation == kScullSend) std::swap(in_bytes, out_bytes);
  CheckApart(call.in, in_bytes, call.out, out_bytes);

  if (call.operation == kScullAllGather) {
    CopyWithin(where, static_cast<std::byte*>(call.out) + call.offsets[rank()], call.in, bytes);
  } else if (call.operation == kScullAllReduce || size() == 1) {
    CopyWithin(where, call.out, call.in, bytes);
  }
  if (size() == 1) return;
  ScullCall timed = call;
  timed.timeout = state_->timeout;
  state_->channel->Run(where.gpu(), timed, in_bytes, out_bytes);
}

Group& World() {
  // Never destroyed: the plug-in leaves the job when the process ends.
  static Group* const world = [] {
    auto group = std::make_unique<Group>();
    const Launch launch = DetectLaunch();
    if (launch.is_rank || launch.value != 1) {
      Group::State& state = *group->state_;
      state.timeout = PositiveVariable("SCULL_COLLECTIVE_TIMEOUT", kDefaultTimeout);
      state.Adopt(Join(launch, state.timeout, &state.local_rank));
    }
    return group.release();
  }();
  return *world;
}

}  // namespace scull::collective
