// libscull_mpi.so: how this process joins a job, and how it leaves.
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <future>
#include <list>
#include <mutex>
#include <thread>

#include "paddle/fluid/platform/collective/environment.h"
#include "paddle/fluid/platform/collective/plugins/mpi_communicator.h"
#include "paddle/fluid/platform/collective/plugins/support.h"

namespace scull::collective::mpi {
namespace {

constexpr double kDefaultPieceBytes = 1 << 28;
constexpr double kMaxPieceBytes = 1 << 30;

struct Job {
  std::recursive_mutex mutex;  // exiting takes it, and then again inside MPI_Finalize
  pid_t process = getpid();
  std::string description;
  int64_t piece_bytes = 0;
  std::list<Communicator> communicators;
  bool owns_mpi = false;
  bool main_thread_only = false;
  bool finalized = false;
  std::string failure;  // the first; MPI may hold unfinished requests from then on
};

// Never destroyed, since exit handlers use it.
Job& TheJob() {
  static auto* const job = new Job;
  return *job;
}

// Runs `body` as the only user of MPI, if MPI is fit for use.
template <typename Body>
ScullFailure WithMpi(const Body& body) {
  return Guarded([&] {
    Job& job = TheJob();
    if (job.process != getpid()) Fail(ErrorCode::kUnavailable, "a forked child cannot use MPI");
    const std::lock_guard lock(job.mutex);
    if (job.finalized) Fail(ErrorCode::kUnavailable, "MPI has been finalised");
    if (!job.failure.empty()) Fail(ErrorCode::kUnavailable, "the job has failed: {}", job.failure);
    body(job);
  });
}

void CheckThread(const Job& job) {
  if (!job.main_thread_only) return;
  int is_main = 0;
  SCULL_MPI(MPI_Is_thread_main, &is_main);
  if (is_main != 0) return;
  Fail(ErrorCode::kUnavailable,
       "only the thread that started MPI may use it; for others, start it with MPI_Init_thread and "
       "at least MPI_THREAD_SERIALIZED");
}

void FreeWhatAllHaveLeft(Job& job) {
  job.communicators.remove_if([](Communicator& communicator) { return communicator.TryFree(); });
}

void Abort(int32_t status) {
  std::fflush(nullptr);
  Guarded([&] { SCULL_MPI(MPI_Abort, MPI_COMM_WORLD, status); });
  _exit(status);
}

// MPI_Finalize starts with this, whoever calls it.
int BeforeFinalize(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*extra*/) {
  const ScullFailure failure = WithMpi([](Job& job) {
    for (Communicator& communicator : job.communicators) communicator.Leave();
    // With no timeout: another rank may have long work of its own left, such as saving a model.
    for (FreeWhatAllHaveLeft(job); !job.communicators.empty(); FreeWhatAllHaveLeft(job)) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    job.finalized = true;
  });
  if (failure != nullptr) Abort(EXIT_FAILURE);
  return MPI_SUCCESS;
}

void AtExit(int status, void* /*unused*/) {
  Job& job = TheJob();
  if (job.process != getpid() || job.finalized) return;
  // MPI_Finalize would wait for ranks that are waiting for this one.
  if (status != 0) Abort(status);
  if (!job.mutex.try_lock() || !job.failure.empty()) Abort(EXIT_FAILURE);
  std::fflush(nullptr);
  if (job.owns_mpi) Guarded([] { SCULL_MPI(MPI_Finalize); });
  job.mutex.unlock();
}

// Starting MPI waits for every rank and cannot be interrupted, so only exiting can end that wait.
class Watchdog {
 public:
  explicit Watchdog(double timeout)
      : thread_([timeout, done = done_.get_future()] {
          constexpr double kYear = 3e7;  // the clock must not overflow
          const std::chrono::duration<double> limit(std::min(timeout, kYear));
          if (done.wait_for(limit) == std::future_status::ready) return;
          std::fprintf(stderr, "scull: the other ranks did not join within %g s\n", timeout);
          _exit(EXIT_FAILURE);
        }) {}
  ~Watchdog() {
    done_.set_value();
    thread_.join();
  }

 private:
  std::promise<void> done_;
  std::thread thread_;
};

void Start(Job& job) {
  int started = 0;
  int ended = 0;
  SCULL_MPI(MPI_Initialized, &started);
  SCULL_MPI(MPI_Finalized, &ended);
  if (ended != 0) Fail(ErrorCode::kUnavailable, "MPI has been finalised");
  if (started == 0) {
    int provided = 0;
    SCULL_MPI(MPI_Init_thread, nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    job.owns_mpi = true;
  }
  int level = 0;
  SCULL_MPI(MPI_Query_thread, &level);
  job.main_thread_only = level < MPI_THREAD_SERIALIZED;
  CheckThread(job);

  int key = 0;
  const auto do_not_copy = [](MPI_Comm, int, void*, void*, void*, int* copied) {
    *copied = 0;
    return MPI_SUCCESS;
  };
  SCULL_MPI(MPI_Comm_create_keyval, do_not_copy, BeforeFinalize, &key, nullptr);
  SCULL_MPI(MPI_Comm_set_attr, MPI_COMM_SELF, key, nullptr);
  on_exit(AtExit, nullptr);
}

ScullFailure Describe(const char** description) {
  return Guarded([&] { *description = (TheJob().description = Open()).c_str(); });
}

ScullFailure Join(double timeout, ScullMembership* world, int32_t* local_rank) {
  TheJob().process = getpid();
  return WithMpi([&](Job& job) {
    job.piece_bytes = static_cast<int64_t>(
        std::min(PositiveVariable("SCULL_MPI_PIECE_BYTES", kDefaultPieceBytes), kMaxPieceBytes));
    const Watchdog watchdog(timeout);
    if (job.communicators.empty()) Start(job);
    // A copy, so that our messages and error handler stay apart from the host program's.
    MPI_Comm all = nullptr;
    SCULL_MPI(MPI_Comm_dup, MPI_COMM_WORLD, &all);
    *world = job.communicators.emplace_back(all, job.piece_bytes).membership();

    MPI_Comm machine = nullptr;
    SCULL_MPI(MPI_Comm_split_type, all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    SCULL_MPI(MPI_Comm_rank, machine, local_rank);
    SCULL_MPI(MPI_Comm_free, &machine);
  });
}

ScullFailure Split(void* communicator, int32_t color, int32_t key, ScullMembership* part) {
  return WithMpi([&](Job& job) {
    CheckThread(job);
    FreeWhatAllHaveLeft(job);
    MPI_Comm handle = nullptr;
    SCULL_MPI(MPI_Comm_split, static_cast<Communicator*>(communicator)->handle(), color, key,
              &handle);
    *part = job.communicators.emplace_back(handle, job.piece_bytes).membership();
  });
}

ScullFailure Run(void* communicator, const ScullCall* call) {
  return WithMpi([&](Job& job) {
    CheckThread(job);
    static_cast<Communicator*>(communicator)->Run(*call);
  });
}

// On a thread that may not use MPI, the farewell waits for MPI_Finalize.
void Close(void* communicator) {
  WithMpi([&](Job& job) {
    CheckThread(job);
    static_cast<Communicator*>(communicator)->Leave();
  });
}

void GiveUp(const char* reason) {
  WithMpi([&](Job& job) { job.failure = reason; });
}

}  // namespace

SCULL_PLUGIN_EXPORT const ScullMpiPlugin scull_mpi_plugin = {
    {kScullPluginVersion, Describe, Run, Close}, Join, Split, GiveUp, Abort};

}  // namespace scull::collective::mpi
