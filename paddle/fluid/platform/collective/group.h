// Public: processes that work together. See docs/collectives.md.
//
//   collective::Group& world = collective::World();
//   world.AllReduce(collective::kHost, &loss, &loss, 1, collective::Reduction::kSum);
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "paddle/fluid/platform/collective/plugin_interface.h"
#include "paddle/fluid/platform/device_context.h"
#include "paddle/fluid/platform/dynload/libraries.h"

namespace scull::collective {

// What kMax and kMin make of a NaN is up to the library underneath.
enum class Reduction { kSum = kScullSum, kMax = kScullMax, kMin = kScullMin };

// Where a call's buffers lie: kHost, or a context, after whose queued work the call then runs.
class Where {
 public:
  constexpr Where() = default;
  Where(const DeviceContext& context)  // NOLINT(google-explicit-constructor)
      : gpu_(context.place().is_gpu() ? &context : nullptr) {}

  // Null for host memory.
  const DeviceContext* gpu() const { return gpu_; }

 private:
  const DeviceContext* gpu_ = nullptr;
};
inline constexpr Where kHost;

// Ranks 0 to size() - 1. All of them make the same calls in the same order, from one thread of a
// process at a time, and ranks that disagree get kInvalidArgument. Counts are in elements.
// Reductions take int32_t, int64_t, float and double, and give every rank the same bits; the rest
// take any plain type. A call throws kUnavailable if a rank that it needs has left or does not come
// in time. After that no group can be used, and the end of this process ends the job.
class Group {
 public:
  // This process alone. It opens no library.
  Group();
  Group(Group&&) noexcept;
  Group& operator=(Group&&) noexcept;
  ~Group();

  int rank() const;
  int size() const;
  // This process's number among those of the world that share its machine.
  int local_rank() const;
  // The GPU for this process: local_rank(), wrapped around the GPUs that it sees.
  Place LocalGpu() const;
  // Whether GPU memory travels by NCCL or RCCL. The first collective on it settles that.
  bool uses_nccl() const;

  // How long a call waits for the others. It starts as SCULL_COLLECTIVE_TIMEOUT or 30 minutes.
  std::chrono::duration<double> timeout() const;
  void set_timeout(std::chrono::duration<double> timeout);

  // The ranks that pass this `color`, 0 or more, in the order of `key` and then of their rank here.
  Group Split(int color, int key = 0);

  // out = the reduction of every rank's `in`, which may be `out`.
  template <typename T>
  void AllReduce(Where where, const T* in, T* out, int64_t count, Reduction reduction) {
    Run(where, Reducing(kScullAllReduce, in, out, count, reduction));
  }

  // `in` holds size() parts of `count`. Rank r gets the reduction of the parts r, outside `in`.
  template <typename T>
  void ReduceScatter(Where where, const T* in, T* out, int64_t count, Reduction reduction) {
    Run(where, Reducing(kScullReduceScatter, in, out, count, reduction));
  }

  // out = every rank's `in`, in the order of ranks. `in` may be this rank's part of `out`.
  template <typename T>
  void AllGather(Where where, const T* in, T* out, int64_t count) {
    Gather(where, in, out, EqualCounts(count), sizeof(T));
  }
  // The same where rank r has counts[r] elements. `counts` is on the host.
  template <typename T>
  void AllGather(Where where, const T* in, T* out, std::span<const int64_t> counts) {
    Gather(where, in, out, counts, sizeof(T));
  }

  template <typename T>
  void Broadcast(Where where, T* data, int64_t count, int root) {
    Run(where, Moving(kScullBroadcast, data, data, count, sizeof(T), root));
  }

  // These involve two ranks only, and each waits for the other.
  template <typename T>
  void Send(Where where, const T* data, int64_t count, int to) {
    Run(where, Moving(kScullSend, data, nullptr, count, sizeof(T), to));
  }
  template <typename T>
  void Receive(Where where, T* data, int64_t count, int from) {
    Run(where, Moving(kScullReceive, nullptr, data, count, sizeof(T), from));
  }

  // Returns once every rank has called it.
  void Barrier();

  // Ends every process of the job, this one too, with that exit status.
  [[noreturn]] void Abort(int status);

 private:
  friend Group& World();
  struct State;

  static constexpr ScullElement ElementOf(const int32_t*) { return kScullInt32; }
  static constexpr ScullElement ElementOf(const int64_t*) { return kScullInt64; }
  static constexpr ScullElement ElementOf(const float*) { return kScullFloat32; }
  static constexpr ScullElement ElementOf(const double*) { return kScullFloat64; }

  template <typename T>
  static ScullCall Reducing(ScullOperation operation, const T* in, T* out, int64_t count,
                            Reduction reduction) {
    return {operation, ElementOf(in), static_cast<ScullReduction>(reduction), 0, in, out, count};
  }
  static ScullCall Moving(ScullOperation operation, const void* in, void* out, int64_t count,
                          int64_t element_bytes, int peer);

  std::span<const int64_t> EqualCounts(int64_t count);
  void Gather(Where where, const void* in, void* out, std::span<const int64_t> counts,
              int64_t element_bytes);
  void Run(Where where, const ScullCall& call);

  std::unique_ptr<State> state_;
};

// All the processes that a launcher such as mpirun or srun started; the first call joins them.
// Without a launcher it is this process alone. Throws kUnavailable if there are others and MPI
// cannot reach them.
//
// A process that then exits with a status other than 0 ends the job. One that exits with 0 makes
// the calls that still need it throw.
Group& World();

// Whether MPI, and NCCL or RCCL if there is a GPU, can be opened. It joins nothing.
std::vector<dynload::LibraryStatus> Libraries();

}  // namespace scull::collective
