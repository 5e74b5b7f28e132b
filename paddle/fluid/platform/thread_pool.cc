#include "paddle/fluid/platform/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <exception>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "paddle/fluid/platform/enforce.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull {
namespace {

constexpr int kMaxThreads = 4096;
// Long enough to bridge the serial stretches of a model; waking a sleeper takes 50 us or more.
constexpr auto kSpinTime = std::chrono::microseconds(300);
// A move takes some tens of microseconds, and is in vain where threads outnumber CPUs.
constexpr auto kTimeBetweenMoves = std::chrono::milliseconds(2);

// Counts the fork() calls that led to this process. A child has none of its parent's threads.
int ForkGeneration() {
  static std::atomic<int> generation = 0;
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { ++generation; });
  return generation.load(std::memory_order_relaxed);
}

void Pause() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#endif
}

// False if `done` stayed false for kSpinTime. Yields now and then, in case the core is shared.
template <typename Predicate>
bool SpinUntil(const Predicate& done) {
  std::chrono::steady_clock::time_point deadline;
  for (int round = 0;; ++round) {
    for (int i = 0; i < 256; ++i) {
      if (done()) return true;
      Pause();
    }
    const auto now = std::chrono::steady_clock::now();
    if (round == 0) deadline = now + kSpinTime;
    if (now > deadline) return false;
    std::this_thread::yield();
  }
}

// Spins, then sleeps, until a condition on sequentially consistent atomics holds.
class Signal {
 public:
  template <typename Predicate>
  void Await(const Predicate& done) {
    if (SpinUntil(done)) return;
    std::unique_lock lock(mutex_);
    ++sleepers_;
    wake_.wait(lock, done);
    --sleepers_;
  }

  void Notify() {
    if (sleepers_ == 0) return;
    { const std::lock_guard lock(mutex_); }  // a sleeper is now either waiting or past its check
    wake_.notify_all();
  }

 private:
  std::atomic<int> sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_;
};

// Takes a worker off its caller's CPU. Linux may start or wake it there while another CPU is idle,
// above all in a virtual machine, and then leave it for tens of milliseconds.
class CpuChanger {
 public:
  void Avoid(int cpu) {
    if (cpu < 0 || sched_getcpu() != cpu) return;
    const auto now = std::chrono::steady_clock::now();
    if (now < next_move_) return;
    next_move_ = now + kTimeBetweenMoves;

    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
    cpu_set_t others = allowed;
    CPU_CLR(cpu, &others);
    // The first call returns on another CPU, or fails if there is none; the second unpins.
    if (sched_setaffinity(0, sizeof others, &others) == 0) {
      sched_setaffinity(0, sizeof allowed, &allowed);
    }
  }

 private:
  std::chrono::steady_clock::time_point next_move_;
};

}  // namespace

// The workers of one process, and the job that they share.
class ThreadPool::Crew {
 public:
  explicit Crew(int threads) : ranges_(threads) {
    // Signals are the application's business: workers inherit a mask that blocks all but faults.
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF}) sigdelset(&blocked, fault);
    workers_.reserve(threads);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    try {
      for (int thread = 1; thread < threads; ++thread) {
        workers_.emplace_back([this, thread] { Serve(thread); });
      }
    } catch (const std::system_error&) {
      // The system allows no more threads. Those that exist take the missing ones' ranges.
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

  ~Crew() {
    stopping_ = true;
    ++job_number_;
    job_posted_.Notify();
    for (std::thread& worker : workers_) worker.join();
  }

  bool orphaned() const { return generation_ != ForkGeneration(); }

  // False, with nothing done, if another job is running.
  bool TryRun(int64_t count, const Task& task) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    const auto threads = static_cast<int64_t>(ranges_.size());
    for (int64_t thread = 0; thread < threads; ++thread) {
      ranges_[thread].next.store(PartStart(count, threads, thread), std::memory_order_relaxed);
      ranges_[thread].end = PartStart(count, threads, thread + 1);
    }
    task_ = &task;
    caller_cpu_.store(sched_getcpu(), std::memory_order_relaxed);
    gate_.fetch_or(kOpen, std::memory_order_release);
    ++job_number_;
    job_posted_.Notify();

    Work(0);
    gate_ &= ~kOpen;
    job_left_.Await([&] { return gate_ == 0; });

    const std::exception_ptr error = std::exchange(error_, nullptr);
    busy_.store(false, std::memory_order_release);
    if (error) std::rethrow_exception(error);
    return true;
  }

 private:
  struct alignas(64) Range {
    std::atomic<int64_t> next = 0;
    int64_t end = 0;
  };

  // gate_ holds this bit while workers may join the job, plus the number of those inside.
  static constexpr uint32_t kOpen = 1U << 31;

  void Serve(int thread) {
    CpuChanger changer;
    for (uint32_t seen = 0; !stopping_;) {
      job_posted_.Await([&] { return job_number_ != seen; });
      seen = job_number_;
      changer.Avoid(caller_cpu_.load(std::memory_order_relaxed));
      if ((gate_++ & kOpen) != 0) Work(thread);
      if (--gate_ == 0) job_left_.Notify();
    }
  }

  void Work(int thread) {
    for (size_t i = 0; i < ranges_.size(); ++i) {
      Range& range = ranges_[(thread + i) % ranges_.size()];
      while (range.next.load(std::memory_order_relaxed) < range.end) {
        const int64_t index = range.next.fetch_add(1, std::memory_order_relaxed);
        if (index < range.end) Call(index, thread);
      }
    }
  }

  void Call(int64_t index, int thread) {
    try {
      (*task_)(index, thread);
    } catch (...) {
      const std::lock_guard lock(error_mutex_);
      if (!error_ || index < error_index_) error_ = std::current_exception(), error_index_ = index;
    }
  }

  alignas(64) std::atomic<uint32_t> job_number_ = 0;
  std::atomic<uint32_t> gate_ = 0;
  const Task* task_ = nullptr;
  std::atomic<int> caller_cpu_ = -1;
  std::atomic<bool> stopping_ = false;
  alignas(64) std::atomic<bool> busy_ = false;
  const int generation_ = ForkGeneration();
  alignas(64) std::vector<Range> ranges_;
  Signal job_posted_;
  Signal job_left_;
  std::mutex error_mutex_;
  std::exception_ptr error_;
  int64_t error_index_ = 0;
  std::vector<std::thread> workers_;
};

ThreadPool::ThreadPool(int threads) : threads_(threads) {
  SCULL_ENFORCE(threads >= 1 && threads <= kMaxThreads, "threads must be from 1 to {}, got {}",
                kMaxThreads, threads);
}

// An orphaned crew is leaked, here and below: its threads cannot be joined and its locks may be
// held.
ThreadPool::~ThreadPool() {
  if (Crew* crew = crew_; crew != nullptr && !crew->orphaned()) delete crew;
}

ThreadPool::Crew* ThreadPool::CurrentCrew() {
  Crew* crew = crew_.load(std::memory_order_acquire);
  if (crew != nullptr && !crew->orphaned()) return crew;
  auto fresh = std::make_unique<Crew>(threads_);
  return crew_.compare_exchange_strong(crew, fresh.get()) ? fresh.release() : crew;
}

void ThreadPool::Run(int64_t count, Task task) {
  if (count > 1 && threads_ > 1 && CurrentCrew()->TryRun(count, task)) return;
  for (int64_t index = 0; index < count; ++index) task(index, 0);
}

}  // namespace scull
