#include "paddle/fluid/platform/dynload/cublas.h"

namespace scull::dynload::cublas {
namespace {

class Handle final : public GpuBlasHandle {
 public:
  Handle(const Functions& api, void* stream, void* workspace, size_t workspace_bytes)
      : api_(api), handle_(Create(), api.destroy) {
    Check(api_.set_stream(handle_.get(), stream), "set its stream");
    // Only now, since setting the stream forgets the workspace.
    Check(api_.set_workspace(handle_.get(), workspace, workspace_bytes), "set its workspace");
    Check(api_.set_math_mode(handle_.get(), kNoReducedPrecisionReduction), "set its math mode");
    Check(api_.set_atomics_mode(handle_.get(), kAtomicsNotAllowed), "turn atomics off");
  }

  bool Gemm(const ColumnMajorGemm& g) override {
    constexpr Type kTypes[] = {kFloat16, kBFloat16, kFloat32, kFloat64};
    const Type type = kTypes[static_cast<int>(g.type)];
    const Status status =
        api_.gemm(handle_.get(), g.transpose_a ? kTranspose : kNoTranspose,
                  g.transpose_b ? kTranspose : kNoTranspose, g.m, g.n, g.k, g.alpha, g.a.data, type,
                  g.a.leading, g.a.batch_stride, g.b.data, type, g.b.leading, g.b.batch_stride,
                  g.beta, g.c.data, type, g.c.leading, g.c.batch_stride, g.batch,
                  type == kFloat64 ? kCompute64 : kCompute32, kDefaultAlgorithm);
    if (status == kNotSupported || status == kArchMismatch || status == kAllocFailed) return false;
    Check(status, "multiply");
    return true;
  }

 private:
  void* Create() const {
    void* handle = nullptr;
    Check(api_.create(&handle), "start");
    return handle;
  }

  void Check(Status status, const char* action) const {
    if (status == kSuccess) return;
    Fail(ErrorCode::kUnavailable, "cuBLAS failed to {}: {}", action, api_.status_string(status));
  }

  Functions api_;
  std::unique_ptr<void, Status (*)(void*)> handle_;
};

}  // namespace

GpuBlas Wrap(const Functions& functions, const std::string& description, size_t workspace_bytes) {
  return {description, workspace_bytes, [=](void* stream, void* workspace) {
            return std::make_unique<Handle>(functions, stream, workspace, workspace_bytes);
          }};
}

}  // namespace scull::dynload::cublas
