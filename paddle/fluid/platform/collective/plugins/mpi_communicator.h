// Internal: an MPI communicator whose calls never wait for ever.
#pragma once

#include <optional>
#include <vector>

#include "paddle/fluid/platform/collective/plugin_interface.h"
#include "paddle/fluid/platform/collective/plugins/mpi_library.h"

namespace scull::collective::mpi {

// MPI does not tell a rank that another has moved on to MPI_Finalize. So a rank that leaves tells
// the others how many calls it took part in, and one that waits in a later call knows it is in
// vain.
class Communicator {
 public:
  // Takes the handle over. No single MPI call moves more than `piece_bytes`, below 2^31.
  Communicator(MPI_Comm handle, int64_t piece_bytes);

  MPI_Comm handle() const { return handle_; }
  ScullMembership membership() { return {this, rank_, size_}; }

  void Run(const ScullCall& call);

  // Says farewell, if it has not yet.
  void Leave();
  // Once every rank has left, frees the handle and returns true.
  bool TryFree();

 private:
  struct Farewell {
    int64_t collectives;
    int64_t messages;  // to and from the rank that reads this
  };
  struct Peer {
    int64_t messages = 0;
    Farewell told = {};
    MPI_Request telling = nullptr;
    std::optional<Farewell> heard;
  };

  void ReduceScatter(const ScullCall& call);
  void AllGather(const ScullCall& call);
  void Broadcast(const ScullCall& call, std::byte* data, int64_t bytes, int root);
  // Calls start(offset in bytes, count) for each piece of `count` elements, and waits for it.
  template <typename Start>
  void InPieces(const ScullCall& call, int64_t count, const Start& start);

  // For request_.
  void Wait(const ScullCall& call);
  void Listen();

  MPI_Comm handle_;
  int64_t piece_bytes_;
  int rank_ = 0;
  int size_ = 0;
  MPI_Request request_ = nullptr;
  int64_t collectives_ = 0;  // finished
  bool left_ = false;
  std::vector<Peer> peers_;
  std::vector<int> counts_, offsets_;
};

}  // namespace scull::collective::mpi
