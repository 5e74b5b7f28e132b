#include "paddle/fluid/platform/dynload/cublas.h"

#include "paddle/fluid/platform/dynload/vendor_blas_handle.h"

namespace scull::dynload::cublas {
namespace {

class Handle final : public VendorBlasHandle<Functions, Status> {
 public:
  Handle(const Functions& functions, void* stream, void* workspace, size_t workspace_bytes)
      : VendorBlasHandle(functions, stream, workspace, workspace_bytes) {
    Check(api().set_math_mode(handle(), kNoReducedPrecisionReduction), "set its math mode");
  }

  bool Gemm(const ColumnMajorGemm& g) override {
    constexpr Type kTypes[] = {kFloat16, kBFloat16, kFloat32, kFloat64};
    const Type type = kTypes[static_cast<int>(g.type)];
    const Status status =
        api().gemm(handle(), g.transpose_a ? kTranspose : kNoTranspose,
                   g.transpose_b ? kTranspose : kNoTranspose, g.m, g.n, g.k, g.alpha, g.a.data,
                   type, g.a.leading, g.a.batch_stride, g.b.data, type, g.b.leading,
                   g.b.batch_stride, g.beta, g.c.data, type, g.c.leading, g.c.batch_stride, g.batch,
                   type == kFloat64 ? kCompute64 : kCompute32, kDefaultAlgorithm);
    if (status == kNotSupported || status == kArchMismatch || status == kAllocFailed) return false;
    Check(status, "multiply");
    return true;
  }
};

}  // namespace

GpuBlas Wrap(const Functions& functions, const std::string& description, size_t workspace_bytes) {
  return {description, workspace_bytes, [=](void* stream, void* workspace) {
            return std::make_unique<Handle>(functions, stream, workspace, workspace_bytes);
          }};
}

}  // namespace scull::dynload::cublas
