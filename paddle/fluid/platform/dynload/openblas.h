// Internal: OpenBLAS, opened on first use with Require<OpenBlas>() or Status<OpenBlas>().
//
// Opening it sets its process-wide thread count to 1, because our pool calls it from many threads.
// Recent OpenMP builds follow OMP_NUM_THREADS instead, so the pthread build is the one to install.
#pragma once

#include <string>
#include <type_traits>

#include "paddle/fluid/platform/dynload/shared_library.h"

namespace scull::dynload {

// The values that the CBLAS standard fixes.
namespace cblas {
enum Layout : int { kRowMajor = 101 };
enum Transpose : int { kNoTranspose = 111, kTranspose = 112 };
enum Triangle : int { kUpper = 121, kLower = 122 };
enum Diagonal : int { kNonUnit = 131, kUnit = 132 };
enum Side : int { kLeft = 141, kRight = 142 };

template <typename T>
struct Routines {
  void (*gemm)(Layout, Transpose, Transpose, int m, int n, int k, T alpha, const T* a, int lda,
               const T* b, int ldb, T beta, T* c, int ldc);
  void (*gemv)(Layout, Transpose, int m, int n, T alpha, const T* a, int lda, const T* x, int incx,
               T beta, T* y, int incy);
  void (*trsm)(Layout, Side, Triangle, Transpose, Diagonal, int m, int n, T alpha, const T* a,
               int lda, T* b, int ldb);
  void (*axpy)(int n, T alpha, const T* x, int incx, T* y, int incy);
  void (*scal)(int n, T alpha, T* x, int incx);
  T (*dot)(int n, const T* x, int incx, const T* y, int incy);
  T (*asum)(int n, const T* x, int incx);
};
}  // namespace cblas

struct OpenBlas {
  static constexpr const char* kName = "OpenBLAS";

  static OpenBlas Load();
  // Throws kUnavailable for a build that we cannot call: the serial one, one with 64-bit sizes, or
  // one whose kernels this CPU cannot run.
  static OpenBlas From(const SharedLibrary& library);

  template <typename T>
  const cblas::Routines<T>& For() const {
    if constexpr (std::is_same_v<T, float>) {
      return float32;
    } else {
      return float64;
    }
  }

  // Hold one during gemm, gemv and trsm. Each call takes a buffer from a table whose size was fixed
  // when OpenBLAS was built. It ends the process if they run out, as they can on many cores.
  class Turn {
   public:
    explicit Turn(const OpenBlas& blas);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();
  };

  std::string description;
  int max_callers;
  cblas::Routines<float> float32;
  cblas::Routines<double> float64;
};

}  // namespace scull::dynload
