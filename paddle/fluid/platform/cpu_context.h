// Public.
#pragma once

#include <optional>

#include "paddle/fluid/platform/cpu_info.h"
#include "paddle/fluid/platform/device_context.h"
#include "paddle/fluid/platform/function_ref.h"
#include "paddle/fluid/platform/thread_pool.h"

namespace scull {

struct CpuOptions {
  int threads = 0;                        // the caller included; 0 means AvailableCpus()
  std::optional<Isa> isa = std::nullopt;  // by default the best one of this CPU
  // The least work worth a thread of its own, in elements read or written. Results do not depend on
  // it; tests lower it so that small cases are cut up too.
  int64_t grain = 32768;
};

class CpuContext final : public DeviceContext {
 public:
  explicit CpuContext(const CpuOptions& options = {});
  explicit CpuContext(int threads) : CpuContext(CpuOptions{.threads = threads}) {}

  int threads() const { return pool_.threads(); }
  Isa isa() const { return isa_; }

  // How many threads a job of this cost can keep busy, from 1 to threads(). The unit is that of
  // CpuOptions::grain.
  int ThreadsFor(int64_t cost) const;

  // Calls `body` on ranges that cover [0, count), in parallel if the items' cost pays for it. Where
  // the cuts fall depends on the thread count, so an item's result must not depend on its range.
  void ParallelFor(int64_t count, int64_t item_cost,
                   FunctionRef<void(int64_t begin, int64_t end)> body) const;

  // For work that is already cut up, or needs memory for each thread: see ThreadPool::Run.
  void RunTasks(int64_t count, ThreadPool::Task task) const { pool_.Run(count, task); }

  void Synchronize() const override {}
  void Copy(const Transfer& transfer) const override;

 private:
  Isa isa_;
  int64_t grain_;
  mutable ThreadPool pool_;
};

}  // namespace scull
