#include "paddle/fluid/platform/dynload/openblas.h"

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
  if (void* shutdown = library.Find("blas_thread_shutdown_")) {
    reinterpret_cast<int (*)()>(shutdown)();
  }
}

}  // namespace

OpenBlas OpenBlas::Load() {
  // Fedora and its kin name the pthread build with a "p", and the serial one without.
  return From(SharedLibrary({"libopenblasp.so.0", "libopenblas.so.0"}));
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
  OpenBlas blas = {fmt::format("{} ({})", library.file(), config),
                   BindRoutines<float>(library, "cblas_s"),
                   BindRoutines<double>(library, "cblas_d")};
  set_num_threads(1);
  // Whoever opened it before us may have work on those threads.
  if (get_parallel() == kPthreadBuild && !library.was_open()) StopWorkers(library);
  return blas;
}

}  // namespace scull::dynload
