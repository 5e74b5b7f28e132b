#include "paddle/fluid/platform/collective/plugins/mpi_communicator.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "paddle/fluid/platform/collective/plugins/support.h"
#include "paddle/fluid/platform/enforce.h"

namespace scull::collective::mpi {
namespace {

enum Tag : int { kData, kFarewell };

MPI_Datatype TypeOf(const ScullCall& call) {
  const MPI_Datatype types[] = {MPI_BYTE, MPI_INT32_T, MPI_INT64_T, MPI_FLOAT, MPI_DOUBLE};
  return types[call.element];
}

MPI_Op OpOf(const ScullCall& call) {
  const MPI_Op ops[] = {MPI_SUM, MPI_MAX, MPI_MIN};
  return ops[call.reduction];
}

bool IsMessage(const ScullCall& call) {
  return call.operation == kScullSend || call.operation == kScullReceive;
}

}  // namespace

Communicator::Communicator(MPI_Comm handle, int64_t piece_bytes)
    : handle_(handle), piece_bytes_(piece_bytes) {
  SCULL_MPI(MPI_Comm_set_errhandler, handle_, MPI_ERRORS_RETURN);
  SCULL_MPI(MPI_Comm_rank, handle_, &rank_);
  SCULL_MPI(MPI_Comm_size, handle_, &size_);
  peers_.resize(size_);
  counts_.resize(size_);
  offsets_.resize(size_);
}

template <typename Start>
void Communicator::InPieces(const ScullCall& call, int64_t count, const Start& start) {
  const int64_t size = SizeOf(call.element);
  const int64_t piece = std::max<int64_t>(1, piece_bytes_ / size);
  for (int64_t first = 0; first < count; first += piece) {
    start(first * size, static_cast<int>(std::min(piece, count - first)));
    Wait(call);
  }
}

void Communicator::Run(const ScullCall& call) {
  const auto* in = static_cast<const std::byte*>(call.in);
  auto* out = static_cast<std::byte*>(call.out);
  switch (call.operation) {
    case kScullAllReduce:
      return InPieces(call, call.count, [&](int64_t at, int count) {
        SCULL_MPI(MPI_Iallreduce, MPI_IN_PLACE, out + at, count, TypeOf(call), OpOf(call), handle_,
                  &request_);
      });
    case kScullReduceScatter:
      return ReduceScatter(call);
    case kScullAllGather:
      return AllGather(call);
    case kScullBroadcast:
      return Broadcast(call, out, call.count, call.peer);
    case kScullSend:
      return InPieces(call, call.count, [&](int64_t at, int count) {
        SCULL_MPI(MPI_Isend, in + at, count, MPI_BYTE, call.peer, kData, handle_, &request_);
      });
    case kScullReceive:
      return InPieces(call, call.count, [&](int64_t at, int count) {
        SCULL_MPI(MPI_Irecv, out + at, count, MPI_BYTE, call.peer, kData, handle_, &request_);
      });
  }
}

void Communicator::ReduceScatter(const ScullCall& call) {
  const int64_t part_bytes = call.count * SizeOf(call.element);
  if (part_bytes * size_ <= piece_bytes_) {
    SCULL_MPI(MPI_Ireduce_scatter_block, call.in, call.out, static_cast<int>(call.count),
              TypeOf(call), OpOf(call), handle_, &request_);
    return Wait(call);
  }
  for (int root = 0; root < size_; ++root) {
    const auto* in = static_cast<const std::byte*>(call.in) + root * part_bytes;
    InPieces(call, call.count, [&](int64_t at, int count) {
      SCULL_MPI(MPI_Ireduce, in + at, static_cast<std::byte*>(call.out) + at, count, TypeOf(call),
                OpOf(call), root, handle_, &request_);
    });
  }
}

void Communicator::AllGather(const ScullCall& call) {
  const int64_t* offsets = call.offsets;
  if (offsets[size_] > piece_bytes_) {
    for (int root = 0; root < size_; ++root) {
      Broadcast(call, static_cast<std::byte*>(call.out) + offsets[root],
                offsets[root + 1] - offsets[root], root);
    }
    return;
  }
  for (int rank = 0; rank < size_; ++rank) {
    offsets_[rank] = static_cast<int>(offsets[rank]);
    counts_[rank] = static_cast<int>(offsets[rank + 1] - offsets[rank]);
  }
  SCULL_MPI(MPI_Iallgatherv, MPI_IN_PLACE, 0, MPI_BYTE, call.out, counts_.data(), offsets_.data(),
            MPI_BYTE, handle_, &request_);
  Wait(call);
}

void Communicator::Broadcast(const ScullCall& call, std::byte* data, int64_t bytes, int root) {
  InPieces(call, bytes, [&](int64_t at, int count) {
    SCULL_MPI(MPI_Ibcast, data + at, count, MPI_BYTE, root, handle_, &request_);
  });
}

void Communicator::Wait(const ScullCall& call) {
  // Data moves only while we poll. But late ranks are waited for in small calls, and those can nap.
  constexpr int64_t kSmallCount = 64;
  constexpr double kSpinSeconds = 2e-3;
  const bool may_nap = call.count <= kSmallCount && call.operation != kScullAllGather;
  const Stopwatch stopwatch;
  while (true) {
    int done = 0;
    SCULL_MPI(MPI_Test, &request_, &done, MPI_STATUS_IGNORE);
    if (done != 0) break;
    const double waited = stopwatch.seconds();
    if (waited > kSpinSeconds) {
      Listen();
      for (int rank = 0; rank < size_; ++rank) {
        const Peer& peer = peers_[rank];
        if (!peer.heard) continue;
        if (IsMessage(call) ? rank == call.peer && peer.heard->messages <= peer.messages
                            : peer.heard->collectives <= collectives_) {
          Fail(ErrorCode::kUnavailable, "rank {} has left while rank {} waits for it", rank, rank_);
        }
      }
    }
    if (waited > call.timeout) {
      Fail(ErrorCode::kUnavailable,
           "rank {} waited {} s for the others; SCULL_COLLECTIVE_TIMEOUT sets that limit", rank_,
           call.timeout);
    }
    if (may_nap && waited > kSpinSeconds) {
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    } else {
      std::this_thread::yield();
    }
  }
  ++(IsMessage(call) ? peers_[call.peer].messages : collectives_);
}

void Communicator::Listen() {
  while (true) {
    int found = 0;
    MPI_Status status = {};
    SCULL_MPI(MPI_Iprobe, MPI_ANY_SOURCE, kFarewell, handle_, &found, &status);
    if (found == 0) return;
    Farewell farewell = {};
    SCULL_MPI(MPI_Recv, &farewell, sizeof(farewell), MPI_BYTE, status.MPI_SOURCE, kFarewell,
              handle_, MPI_STATUS_IGNORE);
    peers_[status.MPI_SOURCE].heard = farewell;
  }
}

void Communicator::Leave() {
  if (std::exchange(left_, true)) return;
  for (int rank = 0; rank < size_; ++rank) {
    Peer& peer = peers_[rank];
    peer.told = {collectives_, peer.messages};
    SCULL_MPI(MPI_Isend, &peer.told, sizeof(Farewell), MPI_BYTE, rank, kFarewell, handle_,
              &peer.telling);
  }
}

bool Communicator::TryFree() {
  if (!left_) return false;
  Listen();
  for (Peer& peer : peers_) {
    int told = 0;
    SCULL_MPI(MPI_Test, &peer.telling, &told, MPI_STATUS_IGNORE);
    if (told == 0 || !peer.heard) return false;
  }
  SCULL_MPI(MPI_Comm_free, &handle_);
  return true;
}

}  // namespace scull::collective::mpi
