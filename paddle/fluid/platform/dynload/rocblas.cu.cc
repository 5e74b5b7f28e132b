// rocBLAS, and the part of its interface that we call, as it has been since ROCm 4.
#include <hip/hip_version.h>

#include "paddle/fluid/platform/dynload/vendor_blas_handle.h"

namespace scull::dynload {
namespace {

constexpr size_t kWorkspaceBytes = size_t{128} << 20;  // what it would take on an MI300

enum RocStatus : int {
  kSuccess = 0,
  kNotImplemented = 2,
  kMemoryError = 5,
  kPerformanceDegraded = 7,  // done, but by a way that needs less workspace
  kExcludedFromBuild = 14,
  kArchMismatch = 15,
};
enum Operation : int { kNoTranspose = 111, kTranspose = 112 };
enum Type : int { kFloat16 = 150, kFloat32 = 151, kFloat64 = 152, kBFloat16 = 168 };
enum AtomicsMode : int { kAtomicsNotAllowed = 0 };
enum Algorithm : int { kStandardAlgorithm = 0 };

struct Functions {
  RocStatus (*create)(void** handle);
  RocStatus (*destroy)(void* handle);
  RocStatus (*set_stream)(void* handle, void* stream);
  RocStatus (*set_workspace)(void* handle, void* workspace, size_t bytes);
  RocStatus (*set_atomics_mode)(void* handle, AtomicsMode);
  const char* (*status_string)(RocStatus);
  // It reads c and writes d, which may be the same.
  RocStatus (*gemm)(void* handle, Operation, Operation, int m, int n, int k, const void* alpha,
                    const void* a, Type, int lda, int64_t stride_a, const void* b, Type, int ldb,
                    int64_t stride_b, const void* beta, const void* c, Type, int ldc,
                    int64_t stride_c, void* d, Type, int ldd, int64_t stride_d, int batch,
                    Type compute, Algorithm, int32_t solution, uint32_t flags);
};

// Its default math mode already rules out XF32, AMD's counterpart of TF32.
class Handle final : public VendorBlasHandle<Functions, RocStatus> {
 public:
  Handle(const Functions& functions, void* stream, void* workspace)
      : VendorBlasHandle(functions, stream, workspace, kWorkspaceBytes) {}

  bool Gemm(const ColumnMajorGemm& g) override {
    constexpr Type kTypes[] = {kFloat16, kBFloat16, kFloat32, kFloat64};
    const Type type = kTypes[static_cast<int>(g.type)];
    const RocStatus status = api().gemm(
        handle(), g.transpose_a ? kTranspose : kNoTranspose,
        g.transpose_b ? kTranspose : kNoTranspose, g.m, g.n, g.k, g.alpha, g.a.data, type,
        g.a.leading, g.a.batch_stride, g.b.data, type, g.b.leading, g.b.batch_stride, g.beta,
        g.c.data, type, g.c.leading, g.c.batch_stride, g.c.data, type, g.c.leading,
        g.c.batch_stride, g.batch, type == kFloat64 ? kFloat64 : kFloat32, kStandardAlgorithm,
        /*solution=*/0, /*flags=*/0);
    if (status == kNotImplemented || status == kMemoryError || status == kExcludedFromBuild ||
        status == kArchMismatch) {
      return false;
    }
    if (status != kPerformanceDegraded) Check(status, "multiply");
    return true;
  }
};

// Only the release that goes with our HIP runtime: another brings its own, which would take our
// streams for its objects.
SharedLibrary Open() {
#if HIP_VERSION_MAJOR == 5
  return {"librocblas.so.3", "librocblas.so.0", "/opt/rocm/lib/librocblas.so.3",
          "/opt/rocm/lib/librocblas.so.0"};
#elif HIP_VERSION_MAJOR == 6
  return {"librocblas.so.4", "/opt/rocm/lib/librocblas.so.4"};
#elif HIP_VERSION_MAJOR == 7
  return {"librocblas.so.5", "/opt/rocm/lib/librocblas.so.5"};
#else
  return {"librocblas.so", "/opt/rocm/lib/librocblas.so"};
#endif
}

}  // namespace

const char* const GpuBlas::kName = "rocBLAS";

GpuBlas GpuBlas::Load() {
  const SharedLibrary library = Open();
  Functions api = {};
  library.Bind("rocblas_create_handle", &api.create);
  library.Bind("rocblas_destroy_handle", &api.destroy);
  library.Bind("rocblas_set_stream", &api.set_stream);
  library.Bind("rocblas_set_workspace", &api.set_workspace);
  library.Bind("rocblas_set_atomics_mode", &api.set_atomics_mode);
  library.Bind("rocblas_status_to_string", &api.status_string);
  library.Bind("rocblas_gemm_strided_batched_ex", &api.gemm);
  return {library.file(), kWorkspaceBytes, [=](void* stream, void* workspace) {
            return std::make_unique<Handle>(api, stream, workspace);
          }};
}

}  // namespace scull::dynload
