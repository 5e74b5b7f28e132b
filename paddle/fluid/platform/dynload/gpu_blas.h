// Internal: cuBLAS, rocBLAS or the emulator's stand-in, behind one interface. Only GPU builds
// define it. They declare what they call themselves, so building needs neither vendor's library.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "paddle/fluid/platform/dynload/shared_library.h"

namespace scull::dynload {

// c[i] = alpha op(a[i]) op(b[i]) + beta c[i] on column-major matrices. No size is 0.
struct ColumnMajorGemm {
  // Sums are in float64 for kFloat64 and in float32 for the others, and so are alpha and beta.
  enum class Type { kFloat16, kBFloat16, kFloat32, kFloat64 };

  template <typename Void>
  struct Matrices {
    Void* data;
    int leading;
    int64_t batch_stride;
  };

  Type type;
  bool transpose_a, transpose_b;
  int m, n, k, batch;
  const void* alpha;  // on the host
  const void* beta;
  Matrices<const void> a, b;
  Matrices<void> c;
};

// A vendor's handle, with TF32 and atomics off. One thread at a time may use it, with the device
// that it was made on current. Failures throw kUnavailable.
class GpuBlasHandle {
 public:
  virtual ~GpuBlasHandle() = default;

  // Queues the product, or returns false if the library cannot do that kind on this device.
  virtual bool Gemm(const ColumnMajorGemm& gemm) = 0;
};

struct GpuBlas {
  static const char* const kName;

  static GpuBlas Load();

  std::string description;
  size_t workspace_bytes;
  // `workspace` is device memory, aligned to 256 bytes, that outlives the handle and its graphs.
  // Without it the libraries allocate during a capture, and rocBLAS frees what older graphs use.
  std::function<std::unique_ptr<GpuBlasHandle>(void* stream, void* workspace)> open;
};

}  // namespace scull::dynload
