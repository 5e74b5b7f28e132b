#include "paddle/fluid/platform/cpu_info.h"

#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

TEST(CpuInfo, NamesItsInstructionSets) {
  EXPECT_EQ(SupportedIsas().front(), Isa::kPortable);
  for (const Isa isa : SupportedIsas()) EXPECT_EQ(ParseIsa(ToString(isa)), isa);
  ExpectError({"unknown instruction set 'mmx'", "avx2"}, [] { ParseIsa("mmx"); });
}

TEST(CpuInfo, FollowsTheAffinityMask) {
  cpu_set_t before;
  cpu_set_t one;
  ASSERT_EQ(sched_getaffinity(0, sizeof(before), &before), 0);
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
  EXPECT_EQ(AvailableCpus(), 1);
  sched_setaffinity(0, sizeof(before), &before);
}

TEST(CpuInfo, TakesTheTightestQuotaOfBothCgroupVersions) {
  const std::string root = fmt::format("{}scull-cgroup-{}", testing::TempDir(), getpid());
  const auto write = [&](const std::string& name, const char* text) {
    std::filesystem::create_directories(std::filesystem::path(root + name).parent_path());
    std::ofstream(root + name) << text;
  };
  const auto quota = [&] { return detail::CgroupCpuQuota(root + "/self", root); };

  write("/self", "0::/a/b\n");
  write("/a/b/cpu.max", "max 100000\n");
  EXPECT_EQ(quota(), std::nullopt);
  write("/a/cpu.max", "250000 100000\n");
  EXPECT_EQ(quota(), 3);

  write("/self", "5:cpuset:/a\n4:cpu,cpuacct:/job\n");
  write("/cpu/job/cpu.cfs_period_us", "100000\n");
  write("/cpu/job/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(quota(), std::nullopt);
  write("/cpu/job/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(quota(), 1);
  std::filesystem::remove_all(root);
}

}  // namespace
}  // namespace scull::test
