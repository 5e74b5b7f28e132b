// What this machine offers. Public: Isa and its functions.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace scull {

// The instruction sets that SIMD kernels are compiled for. kPortable needs nothing beyond the
// compiler's baseline.
enum class Isa { kPortable, kSse4, kAvx2, kAvx512, kNeon, kSve };
inline constexpr int kIsaCount = 6;

// Those that this CPU can run, the preferred one last.
std::span<const Isa> SupportedIsas();
// "portable", "sse4", "avx2", "avx512", "neon" or "sve".
std::string_view ToString(Isa isa);
Isa ParseIsa(std::string_view name);

// The CPUs that this process may keep busy: its affinity mask, cut to its cgroup's quota.
int AvailableCpus();

// One core's second-level cache in bytes, or a common size where the system does not tell.
int64_t L2CacheBytes();

std::string CpuName();

namespace detail {
// The tightest CPU quota of the process whose /proc/self/cgroup is `membership`, rounded up.
std::optional<int> CgroupCpuQuota(const std::string& membership, const std::string& mount);
}  // namespace detail

}  // namespace scull
