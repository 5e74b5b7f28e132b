// A thread runs until it ends or has to wait for others. Only then does the next one need a stack
// of its own, so a kernel that never synchronises is a plain loop on one fiber.
//
// Code that runs on a fiber uses plain arrays: a container's functions may be instrumented copies.
#include "paddle/fluid/platform/gpu/emulator/scheduler.h"

#include <cstring>
#include <exception>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "paddle/fluid/platform/gpu/emulator/fiber.h"

namespace scull::gpu::emulator {
namespace {

constexpr int kMaxThreads = 1024;

struct Grid {
  const Kernel& kernel;
  Dim3 blocks;
  Dim3 threads;
  int64_t shared_bytes;
  Options options;
};

enum class Collective { kSync, kShuffle, kBallot, kCombine };

using Combine = FunctionRef<void(void* const*)>;

struct Thread {
  Index index;
  Fiber* fiber;
  // The warp operation that it waits in.
  Collective collective;
  int width;
  int source;
  uint64_t value;
  const Combine* combine;
  uint64_t result;
  void* token;
};

// One bit for each lane.
struct Warp {
  uint64_t alive;
  uint64_t waiting;  // in a warp operation
};

struct Site {
  const char* file;
  int line;
};

// Runs blocks, one at a time.
class Multiprocessor {
 public:
  // Runs every `step`th block of the grid's order, from `first`.
  void Run(const Grid& grid, int64_t first, int step);

  void SyncBlock(Site site);
  uint64_t Join(Collective collective, uint64_t value, int source, int width,
                const Combine* combine = nullptr);
  // Leaves the block for good, with its threads where they stand.
  [[noreturn]] void Abandon(const char* problem);

 private:
  void Prepare(const Grid& grid);
  void RunBlock(int64_t block);
  [[noreturn]] void Report();

  static void Work(void* self);
  void Finish(int thread);
  void TryRelease(int thread);
  void Suspend();
  int Next();
  Fiber& FiberFor(int thread);
  void Enter(int thread);

  void ChooseOrder();
  void Permute(int* items, int count);
  uint64_t Random();

  const Grid* grid_ = nullptr;
  int count_ = 0;  // threads in a block
  int lanes_ = 0;
  int lane_bits_ = 0;
  uint64_t random_ = 0;

  Thread threads_[kMaxThreads];
  Warp warps_[kMaxThreads / 32];
  int lane_order_[64];
  int order_[kMaxThreads];
  int started_ = 0;         // of order_
  int ready_[kMaxThreads];  // a stack, so that a warp goes as far as it can before the next
  int ready_count_ = 0;
  int finished_ = 0;
  int current_ = 0;

  int at_barrier_ = 0;
  Site barrier_{};
  Site other_barrier_{};
  const char* problem_ = nullptr;

  Fiber host_;
  std::vector<std::unique_ptr<Fiber>> owned_;
  Fiber* fibers_[kMaxThreads];  // without ThreadSanitizer, a stack of the idle ones
  int idle_ = 0;
  GuardedPages shared_{kMaxSharedBytes};

  // Addresses for ThreadSanitizer. Barriers take turns with two, since a thread may reach the next
  // one before another has left the last.
  uint64_t start_token_, end_token_;
  uint64_t barrier_tokens_[2];
  int barrier_turn_ = 0;
  struct {
    uint64_t tokens[2];
    int turn = 0;
  } groups_[2 * kMaxThreads];  // a binary tree: the groups of each width are one level
};

SCULL_BLOCK_LOCAL Multiprocessor* running = nullptr;
thread_local bool in_kernel = false;

uint64_t LowBits(int count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

Index ToIndex(Dim3 size) {
  return {static_cast<unsigned>(size.x), static_cast<unsigned>(size.y),
          static_cast<unsigned>(size.z)};
}

Index Unflatten(int64_t flat, Dim3 size) {
  return ToIndex({flat % size.x, flat / size.x % size.y, flat / size.x / size.y});
}

void Multiprocessor::Run(const Grid& grid, int64_t first, int step) {
  Prepare(grid);
  // Block (start + i * stride) % blocks is a permutation that needs no table.
  const int64_t blocks = grid.blocks.x * grid.blocks.y * grid.blocks.z;
  int64_t start = 0;
  int64_t stride = 1;
  if (grid.options.order == Order::kReverse) {
    start = stride = blocks - 1;
  } else if (grid.options.order == Order::kShuffled) {
    start = Random() % blocks;
    stride = Random() % blocks;
    while (std::gcd(stride, blocks) != 1) ++stride;
  }
  for (int64_t i = first; i < blocks; i += step) {
    RunBlock((start + static_cast<__int128>(i) * stride) % blocks);
  }
}

void Multiprocessor::Prepare(const Grid& grid) {
  grid_ = &grid;
  count_ = grid.threads.x * grid.threads.y * grid.threads.z;
  lanes_ = grid.options.warp_size;
  lane_bits_ = __builtin_ctz(lanes_);
  random_ = grid.options.seed;
  for (int i = owned_.size(); i < count_; ++i) {
    Fiber* fiber = owned_.emplace_back(std::make_unique<Fiber>(Work, this, i)).get();
    fibers_[idle_++] = fiber;
  }
  Thread* thread = threads_;
  block_size = ToIndex(grid.threads);
  for (unsigned z = 0; z < block_size.z; ++z) {
    for (unsigned y = 0; y < block_size.y; ++y) {
      for (unsigned x = 0; x < block_size.x; ++x) thread++->index = {x, y, z};
    }
  }
  ChooseOrder();

  std::byte* shared = shared_.end() - (grid.shared_bytes + 15) / 16 * 16;
  Forbid(shared_.begin(), shared_.size());
  Permit(shared, grid.shared_bytes);
  dynamic_shared = shared;
  grid_size = ToIndex(grid.blocks);
  warp_size = lanes_;
  running = this;
}

void Multiprocessor::RunBlock(int64_t block) {
  block_index = Unflatten(block, grid_->blocks);
  std::memset(dynamic_shared, kPoison, grid_->shared_bytes);
  for (int first = 0; first < count_; first += lanes_) {
    warps_[first >> lane_bits_] = {LowBits(count_ - first) & LowBits(lanes_), 0};
  }
  if (grid_->options.order == Order::kShuffled) ChooseOrder();
  started_ = ready_count_ = finished_ = at_barrier_ = 0;
  problem_ = nullptr;
  other_barrier_ = {};

  Release(&start_token_);
  in_kernel = true;
  host_.SwitchTo(FiberFor(Next()));
  in_kernel = false;
  Acquire(&end_token_);
  if (finished_ < count_) Report();
}

void Multiprocessor::Report() {
  std::string problem;
  if (problem_ != nullptr) {
    problem = problem_;
  } else if (other_barrier_.file != nullptr) {
    problem = fmt::format("divergent barrier: some threads wait at {}:{} and others at {}:{}",
                          barrier_.file, barrier_.line, other_barrier_.file, other_barrier_.line);
  } else if (at_barrier_ > 0) {
    problem = fmt::format(
        "divergent barrier: {} of {} threads wait at {}:{}, {} have returned and {} wait in a "
        "warp operation",
        at_barrier_, count_, barrier_.file, barrier_.line, finished_,
        count_ - at_barrier_ - finished_);
  } else {
    problem = "divergent warp: its lanes wait in different warp operations";
  }
  owned_.clear();  // they are in the middle of the kernel
  idle_ = 0;
  Fail(ErrorCode::kInvalidArgument, "emulator: block ({}, {}, {}): {}", block_index.x,
       block_index.y, block_index.z, problem);
}

void Multiprocessor::Work(void* self) {
  auto& m = *static_cast<Multiprocessor*>(self);
  for (;;) {
    const int thread = m.current_;
    Fiber* fiber = m.threads_[thread].fiber;
    Acquire(&m.start_token_);
    m.grid_->kernel.run();
    Release(&m.end_token_);
    m.Finish(thread);

    if (!SCULL_GPU_TSAN) m.fibers_[m.idle_++] = fiber;
    Fiber& next = m.FiberFor(m.Next());
    if (&next != fiber) fiber->SwitchTo(next);
  }
}

inline void Multiprocessor::Finish(int thread) {
  ++finished_;
  Warp& warp = warps_[thread >> lane_bits_];
  warp.alive &= ~(uint64_t{1} << (thread & (lanes_ - 1)));
  // Its group may have been waiting for this lane alone.
  for (uint64_t rest = warp.waiting; rest != 0; rest &= (rest - 1) & warp.waiting) {
    TryRelease((thread & -lanes_) + __builtin_ctzll(rest));
  }
}

void Multiprocessor::SyncBlock(Site site) {
  void* token = &barrier_tokens_[barrier_turn_];
  Release(token);
  if (at_barrier_++ == 0) {
    barrier_ = site;
  } else if (site.line != barrier_.line ||
             (site.file != barrier_.file && std::strcmp(site.file, barrier_.file) != 0)) {
    other_barrier_ = site;
    Abandon(nullptr);
  }
  if (at_barrier_ == count_) {
    at_barrier_ = 0;
    barrier_turn_ ^= 1;
    if (grid_->options.order == Order::kShuffled) ChooseOrder();
    for (int i = count_; i-- > 0;) ready_[ready_count_++] = order_[i];
  }
  Suspend();
  Acquire(token);
}

uint64_t Multiprocessor::Join(Collective collective, uint64_t value, int source, int width,
                              const Combine* combine) {
  if (width < 1 || width > lanes_ || (width & (width - 1)) != 0) {
    Abandon("the width of a warp operation must be a power of two up to the warp size");
  }
  Thread& thread = threads_[current_];
  thread.collective = collective;
  thread.width = width;
  thread.source = source;
  thread.value = value;
  thread.combine = combine;
  if (SCULL_GPU_TSAN) {
    auto& group = groups_[(kMaxThreads + current_) / width];
    thread.token = &group.tokens[group.turn];
    Release(thread.token);
  }
  warps_[current_ >> lane_bits_].waiting |= uint64_t{1} << (current_ & (lanes_ - 1));
  TryRelease(current_);
  Suspend();
  Acquire(thread.token);
  return thread.result;
}

// Completes the warp operation that `thread` waits in, if all of its group have arrived.
void Multiprocessor::TryRelease(int thread) {
  Warp& warp = warps_[thread >> lane_bits_];
  const int width = threads_[thread].width;
  const int first_lane = thread & (lanes_ - 1) & -width;
  const uint64_t group = (LowBits(width) << first_lane) & warp.alive;
  if ((warp.waiting & group) != group) return;

  Thread* lanes = &threads_[thread & -lanes_];
  const Collective collective = threads_[thread].collective;
  uint64_t common = 0;  // the result, where all lanes get the same
  for (uint64_t rest = group; rest != 0; rest &= rest - 1) {
    const int lane = __builtin_ctzll(rest);
    if (lanes[lane].width != width || lanes[lane].collective != collective) return;
    common |= (lanes[lane].value & 1) << lane;
  }
  if (collective == Collective::kCombine) {
    common = __builtin_popcountll(group) == width;
    void* values[64];
    for (int i = 0; i < width; ++i)
      values[i] = reinterpret_cast<void*>(lanes[first_lane + i].value);
    if (common) (*threads_[thread].combine)(values);
  }
  warp.waiting &= ~group;
  if (SCULL_GPU_TSAN) groups_[(kMaxThreads + thread) / width].turn ^= 1;
  for (int i = lanes_; i-- > 0;) {
    const int lane = lane_order_[i];
    if ((group >> lane & 1) == 0) continue;
    const int source = first_lane + lanes[lane].source;
    lanes[lane].result = collective != Collective::kShuffle ? common
                         : group >> source & 1              ? lanes[source].value
                                                            : ~uint64_t{0};  // poison
    ready_[ready_count_++] = (thread & -lanes_) + lane;
  }
}

void Multiprocessor::Abandon(const char* problem) {
  problem_ = problem;
  Release(&end_token_);
  threads_[current_].fiber->SwitchTo(host_);
  __builtin_unreachable();
}

inline void Multiprocessor::Suspend() {
  Release(&end_token_);  // in case the block is abandoned while this thread waits
  Fiber* fiber = threads_[current_].fiber;
  Fiber& next = FiberFor(Next());
  if (&next != fiber) fiber->SwitchTo(next);
}

// The thread to run now, with a fiber; or -1 if none can run.
inline int Multiprocessor::Next() {
  if (ready_count_ > 0) return ready_[--ready_count_];
  if (started_ == count_) return -1;
  const int thread = order_[started_++];
  // ThreadSanitizer tells threads apart by their fibers.
  threads_[thread].fiber = fibers_[SCULL_GPU_TSAN ? thread : --idle_];
  return thread;
}

inline Fiber& Multiprocessor::FiberFor(int thread) {
  if (thread < 0) return host_;
  Enter(thread);
  return *threads_[thread].fiber;
}

// A fiber may wake on another host thread, so its loop must not keep a thread-local's address.
#if SCULL_GPU_TSAN
[[gnu::noinline]]
#endif
void Multiprocessor::Enter(int thread) {
  current_ = thread;
  thread_index = threads_[thread].index;
}

void Multiprocessor::ChooseOrder() {
  const int warps = (count_ + lanes_ - 1) >> lane_bits_;
  int warp_order[kMaxThreads / 32];
  Permute(warp_order, warps);
  Permute(lane_order_, lanes_);
  int* next = order_;
  for (int w = 0; w < warps; ++w) {
    for (int i = 0; i < lanes_; ++i) {
      const int thread = warp_order[w] * lanes_ + lane_order_[i];
      if (thread < count_) *next++ = thread;
    }
  }
}

void Multiprocessor::Permute(int* items, int count) {
  const Order order = grid_->options.order;
  for (int i = 0; i < count; ++i) {
    items[i] = order == Order::kReverse ? count - 1 - i : i;
    if (order != Order::kShuffled) continue;
    const int other = Random() * (i + 1) >> 32;
    items[i] = items[other];
    items[other] = i;
  }
}

// 32 bits from a linear congruential generator.
uint64_t Multiprocessor::Random() {
  random_ = random_ * 6364136223846793005 + 1442695040888963407;
  return random_ >> 32;
}

}  // namespace

void RunGrid(const Kernel& kernel, Dim3 grid, Dim3 block, int64_t shared_bytes,
             const Options& options) {
  static auto* const units = new Multiprocessor[SCULL_GPU_TSAN ? 2 : 1];
  const Grid work{kernel, grid, block, shared_bytes, options};
  if (!SCULL_GPU_TSAN || grid.x * grid.y * grid.z == 1) return units[0].Run(work, 0, 1);

  // Blocks on one unit reuse its shared memory, so they must be ordered. Nothing orders the two
  // units, and neighbouring blocks go to different ones.
  std::exception_ptr errors[2];
  const auto run = [&](int unit) {
    try {
      units[unit].Run(work, unit, 2);
    } catch (...) {
      errors[unit] = std::current_exception();
    }
  };
  std::thread second(run, 1);
  run(0);
  second.join();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

bool InKernel() { return in_kernel; }

void SyncBlock(const char* file, int line) { running->SyncBlock({file, line}); }

void SyncWarp(int width) { running->Join(Collective::kSync, 0, 0, width); }

uint64_t Shuffle(uint64_t value, int lane_in_group, int width) {
  return running->Join(Collective::kShuffle, value, lane_in_group, width);
}

uint64_t Ballot(bool predicate) {
  return running->Join(Collective::kBallot, predicate, 0, warp_size);
}

bool CombineLanes(void* value, int width, Combine combine) {
  return running->Join(Collective::kCombine, reinterpret_cast<uintptr_t>(value), 0, width,
                       &combine);
}

void FailLaunch(const char* problem) { running->Abandon(problem); }

void ExpectBlockOf(int threads) {
  if (block_size.x != static_cast<unsigned>(threads) || block_size.y * block_size.z != 1) {
    FailLaunch("a block primitive's kThreads differs from the size of the block");
  }
}

}  // namespace scull::gpu::emulator
