#include "paddle/fluid/platform/cpu_info.h"

#include <sched.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <vector>

#include "paddle/fluid/platform/enforce.h"

namespace scull {
namespace {

constexpr std::array<std::string_view, kIsaCount> kIsaNames = {"portable", "sse4", "avx2",
                                                               "avx512",   "neon", "sve"};

// The features are those that Highway lets the compiler use for each target.
std::vector<Isa> DetectIsas() {
  std::vector<Isa> isas = {Isa::kPortable};
#if defined(__x86_64__)
  __builtin_cpu_init();
  const bool sse4 = __builtin_cpu_supports("ssse3") && __builtin_cpu_supports("sse4.2");
  const bool avx2 = sse4 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool avx512 = avx2 && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  if (sse4) isas.push_back(Isa::kSse4);
  if (avx2) isas.push_back(Isa::kAvx2);
  if (avx512) isas.push_back(Isa::kAvx512);
#elif defined(__aarch64__)
  isas.push_back(Isa::kNeon);
  if ((getauxval(AT_HWCAP) & HWCAP_SVE) != 0) isas.push_back(Isa::kSve);
#endif
  return isas;
}

// The quota of one cgroup folder in CPUs, in either version of the interface; 0 if it has none.
double QuotaOf(const std::string& folder) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? quota / period : 0;
}

}  // namespace

std::span<const Isa> SupportedIsas() {
  static const std::vector<Isa> isas = DetectIsas();
  return isas;
}

std::string_view ToString(Isa isa) { return kIsaNames.at(static_cast<size_t>(isa)); }

Isa ParseIsa(std::string_view name) {
  const auto* found = std::find(kIsaNames.begin(), kIsaNames.end(), name);
  SCULL_ENFORCE(found != kIsaNames.end(),
                "unknown instruction set '{}'; expected portable, sse4, avx2, avx512, neon or sve",
                name);
  return static_cast<Isa>(found - kIsaNames.begin());
}

std::optional<int> detail::CgroupCpuQuota(const std::string& membership, const std::string& mount) {
  std::optional<int> tightest;
  std::ifstream lines(membership);
  for (std::string id, controllers, group; std::getline(lines, id, ':') &&
                                           std::getline(lines, controllers, ':') &&
                                           std::getline(lines, group);) {
    const bool unified = controllers.empty();
    if (!unified && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    // A quota anywhere on the way up to the root binds.
    for (group += '/'; group.find('/') != std::string::npos;) {
      group.resize(group.rfind('/'));
      const double quota = QuotaOf(fmt::format("{}{}{}", mount, unified ? "" : "/cpu", group));
      const int cpus = static_cast<int>(std::ceil(std::min(quota, 1e6)));
      if (cpus > 0) tightest = std::min(cpus, tightest.value_or(cpus));
    }
  }
  return tightest;
}

int AvailableCpus() {
  cpu_set_t mask;
  const int cpus = sched_getaffinity(0, sizeof(mask), &mask) == 0
                       ? CPU_COUNT(&mask)
                       : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
  const auto quota = detail::CgroupCpuQuota("/proc/self/cgroup", "/sys/fs/cgroup");
  return std::max(1, std::min(cpus, quota.value_or(cpus)));
}

int64_t L2CacheBytes() {
  static const int64_t bytes = [] {
    int64_t kibibytes = 0;
    std::ifstream("/sys/devices/system/cpu/cpu0/cache/index2/size") >> kibibytes;
    return (kibibytes > 0 ? kibibytes : 512) * 1024;
  }();
  return bytes;
}

std::string CpuName() {
  std::ifstream lines("/proc/cpuinfo");
  for (std::string line; std::getline(lines, line);) {
    const size_t separator = line.find(": ");
    if (line.starts_with("model name") && separator != std::string::npos) {
      return line.substr(separator + 2);
    }
  }
  return "unnamed CPU";
}

}  // namespace scull
