#include "paddle/fluid/platform/thread_pool.h"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <latch>
#include <thread>

#include "tests/harness/device.h"
#include "tests/harness/sanitizers.h"

namespace scull::test {
namespace {

bool RunsEachTaskOnce(ThreadPool& pool, int64_t count) {
  std::vector<int> runs(count);
  pool.Run(count, [&](int64_t task, int /*thread*/) { ++runs[task]; });
  return std::count(runs.begin(), runs.end(), 1) == count;
}

// Returns only if all threads take part at once. Gives the system's id of each.
std::vector<int> Meet(ThreadPool& pool) {
  std::latch all(pool.threads());
  std::vector<int> ids(pool.threads());
  pool.Run(pool.threads(), [&](int64_t /*task*/, int thread) {
    ids.at(thread) = gettid();
    all.arrive_and_wait();
  });
  return ids;
}

bool IsAsleep(int id) {
  std::string stat;
  std::getline(std::ifstream(fmt::format("/proc/self/task/{}/stat", id)), stat);
  return stat.find(") S ") != std::string::npos;
}

TEST(ThreadPool, RunsEachTaskOnce) {
  for (const int threads : {1, 2, 5}) {
    ThreadPool pool(threads);
    for (int round = 0; round < 2000; ++round) ASSERT_TRUE(RunsEachTaskOnce(pool, round % 23));
  }
  ExpectError({"threads must be from 1", "got 0"}, [] { ThreadPool pool(0); });
}

TEST(ThreadPool, WorkersFallAsleepAndWakeAgain) {
  ThreadPool pool(3);
  const std::vector<int> ids = Meet(pool);
  EXPECT_EQ(ids[0], gettid());
  while (!IsAsleep(ids[1]) || !IsAsleep(ids[2])) std::this_thread::yield();
  EXPECT_EQ(Meet(pool), ids);
}

TEST(ThreadPool, AWorkerOnItsCallersCpuKeepsItsAffinity) {
  cpu_set_t all;
  ASSERT_EQ(sched_getaffinity(0, sizeof all, &all), 0);
  cpu_set_t one = {};
  CPU_SET(sched_getcpu(), &one);

  for (const cpu_set_t& allowed : {all, one}) {
    ThreadPool pool(2);
    const int worker = Meet(pool)[1];
    for (int round = 0; round < 20; ++round) {
      for (const int id : {0, worker}) sched_setaffinity(id, sizeof one, &one);
      Meet(pool);
      sched_setaffinity(worker, sizeof allowed, &allowed);
      Meet(pool);
      cpu_set_t kept;
      sched_getaffinity(worker, sizeof kept, &kept);
      EXPECT_TRUE(CPU_EQUAL(&kept, &allowed));
    }
  }
  sched_setaffinity(0, sizeof all, &all);
}

TEST(ThreadPool, ServesNestedAndConcurrentCallers) {
  ThreadPool pool(3);
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int round = 0; round < 200; ++round) {
        pool.Run(3,
                 [&](int64_t /*task*/, int /*thread*/) { EXPECT_TRUE(RunsEachTaskOnce(pool, 5)); });
      }
    });
  }
}

TEST(ThreadPool, RethrowsTheErrorOfTheLowestTask) {
  ThreadPool pool(4);
  for (int round = 0; round < 50; ++round) {
    ExpectError({"task 7 failed"}, [&] {
      pool.Run(40, [](int64_t task, int /*thread*/) {
        SCULL_ENFORCE(task < 7, "task {} failed", task);
      });
    });
  }
  EXPECT_TRUE(RunsEachTaskOnce(pool, 40));
}

TEST(ThreadPool, HasAllItsThreadsInAForkedChild) {
  if (kThreadSanitizer) GTEST_SKIP() << "ThreadSanitizer does not let a forked child start threads";
  auto pool = std::make_unique<ThreadPool>(3);
  Meet(*pool);
  const pid_t child = fork();
  if (child == 0) {
    Meet(*pool);
    const bool right = RunsEachTaskOnce(*pool, 100);
    pool.reset();
    _exit(right ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace scull::test
