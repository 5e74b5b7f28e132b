// Internal: how the ranks of a group reach each other.
#pragma once

#include <array>

#include "paddle/fluid/platform/collective/plugins.h"
#include "paddle/fluid/platform/device_context.h"

namespace scull::collective {

// Ranks compare their calls over MPI before any data moves. So a mismatch is an error that harms
// nothing, and the wait for a late or lost rank never happens inside NCCL.
class Channel {
 public:
  explicit Channel(const ScullMembership& membership) : members_(membership) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  bool uses_nccl() const { return nccl_ != nullptr; }

  // `gpu` is null for host memory. `in_bytes` is 0 for a call that works in place.
  void Run(const DeviceContext* gpu, ScullCall call, int64_t in_bytes, int64_t out_bytes);
  void Barrier(double timeout);
  ScullMembership Split(int color, int key, double timeout);

 private:
  enum Field { kOperation, kElement, kReduction, kRoot, kCount, kOnGpu, kFields };
  using Signature = std::array<int64_t, kFields>;

  void Meet(const Signature& mine, double timeout);
  // For a send or a receive. Returns whether both ends can use NCCL.
  bool Greet(const ScullCall& call, bool with_nccl);
  bool AllHave(bool condition, double timeout);

  void ConnectNccl(Place place, double timeout);
  void OverNccl(const DeviceContext& gpu, ScullCall call);
  void ThroughHost(const DeviceContext& gpu, ScullCall call, int64_t in_bytes, int64_t out_bytes);
  void OverMpi(const ScullCall& call);

  ScullMembership members_;
  // MPI may still hold this after a call has failed, so it is not on the stack.
  std::array<int64_t, 2 * kFields> message_ = {};
  bool tried_nccl_ = false;
  void* nccl_ = nullptr;
  Place nccl_place_;
};

}  // namespace scull::collective
