#include "paddle/fluid/platform/dynload/openblas.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <string_view>
#include <thread>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace scull::dynload {
namespace {

// What openblas_get_parallel returns.
constexpr int kSerialBuild = 0;
constexpr int kPthreadBuild = 1;

template <typename T>
cblas::Routines<T> BindRoutines(const SharedLibrary& library, const std::string& prefix) {
  cblas::Routines<T> routines = {};
  library.Bind(prefix + "gemm", &routines.gemm);
  library.Bind(prefix + "gemv", &routines.gemv);
  library.Bind(prefix + "trsm", &routines.trsm);
  library.Bind(prefix + "axpy", &routines.axpy);
  library.Bind(prefix + "scal", &routines.scal);
  library.Bind(prefix + "dot", &routines.dot);
  library.Bind(prefix + "asum", &routines.asum);
  return routines;
}

// The pthread build starts a worker for each CPU as it loads. This is its own fork handler, which
// joins them; it starts them again if someone later asks for threads.
void StopWorkers(const SharedLibrary& library) {
  int (*get_parallel)() = nullptr;
  library.Bind("openblas_get_parallel", &get_parallel);
  void* shutdown = library.Find("blas_thread_shutdown_");
  if (get_parallel() == kPthreadBuild && shutdown != nullptr) {
    reinterpret_cast<int (*)()>(shutdown)();
  }
}

// It has two buffers for each of MAX_THREADS, and at least 50. Its own workers may hold half.
int MaxCallers(const std::string& config) {
  constexpr int kLeast = 25;
  constexpr std::string_view kKey = "MAX_THREADS=";
  const size_t at = config.find(kKey);
  if (at == std::string::npos) return kLeast;
  const auto threads = std::strtol(config.c_str() + at + kKey.size(), nullptr, 10);
  return std::max(kLeast, static_cast<int>(threads));
}

// QEMU's default CPU calls itself an Opteron, but lacks the 3DNow! that those kernels use.
bool ChoseKernelsThatCannotRun([[maybe_unused]] const std::string& config) {
#if defined(__x86_64__)
  unsigned unused = 0;
  unsigned features = 0;
  __get_cpuid(0x80000001, &unused, &unused, &unused, &features);
  return config.find("Opteron") != std::string::npos && (features & bit_3DNOW) == 0;
#else
  return false;
#endif
}

std::atomic<int> callers = 0;

bool IsOpen(const char* file) { return dlopen(file, RTLD_LAZY | RTLD_NOLOAD) != nullptr; }

}  // namespace

OpenBlas::Turn::Turn(const OpenBlas& blas) {
  while (true) {
    int seen = callers.load();
    if (seen < blas.max_callers && callers.compare_exchange_strong(seen, seen + 1)) return;
    std::this_thread::yield();
  }
}

OpenBlas::Turn::~Turn() { --callers; }

OpenBlas OpenBlas::Load() {
  // Fedora and its kin name the pthread build with a "p", and the serial one without.
  const char* const fedora = "libopenblasp.so.0";
  const char* const usual = "libopenblas.so.0";
  // Only the Python package has this one. It leads to the wheel's own copy, or to one of the above.
  const char* const packaged = "libscull_openblas.so";

  const bool system_was_open = IsOpen(fedora) || IsOpen(usual);
  const SharedLibrary library({packaged, fedora, usual});
  OpenBlas blas = From(library);
  // Whoever opened it before us may have work on those threads.
  if (!system_was_open && !library.was_open()) StopWorkers(library);
  return blas;
}

OpenBlas OpenBlas::From(const SharedLibrary& library) {
  int (*get_parallel)() = nullptr;
  char* (*get_config)() = nullptr;
  void (*set_num_threads)(int) = nullptr;
  library.Bind("openblas_get_parallel", &get_parallel);
  library.Bind("openblas_get_config", &get_config);
  library.Bind("openblas_set_num_threads", &set_num_threads);

  const std::string config = get_config();
  if (get_parallel() == kSerialBuild) {
    Fail(ErrorCode::kUnavailable,
         "{} is the serial build, which gives wrong results when called from several threads; "
         "install the pthread build (on Debian, libopenblas0-pthread)",
         library.file());
  }
  if (config.find("USE64BITINT") != std::string::npos) {
    Fail(ErrorCode::kUnavailable, "{} takes 64-bit sizes; install a build with 32-bit ones",
         library.file());
  }
  if (ChoseKernelsThatCannotRun(config)) {
    Fail(ErrorCode::kUnavailable,
         "{} chose its kernels for an Opteron, but this CPU lacks 3DNow!; set the environment "
         "variable OPENBLAS_CORETYPE=Prescott",
         library.file());
  }
  OpenBlas blas = {fmt::format("{} ({})", library.file(), config), MaxCallers(config),
                   BindRoutines<float>(library, "cblas_s"),
                   BindRoutines<double>(library, "cblas_d")};
  set_num_threads(1);
  return blas;
}

}  // namespace scull::dynload
