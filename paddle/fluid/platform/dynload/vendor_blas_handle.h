// Internal: what the handles of cuBLAS and rocBLAS share.
#pragma once

#include <memory>

#include "paddle/fluid/platform/dynload/gpu_blas.h"

namespace scull::dynload {

// `Functions` is a vendor's table. For both vendors, 0 is success and the mode without atomics.
template <typename Functions, typename Status>
class VendorBlasHandle : public GpuBlasHandle {
 protected:
  VendorBlasHandle(const Functions& api, void* stream, void* workspace, size_t workspace_bytes)
      : api_(api), handle_(Create(), api.destroy) {
    Check(api_.set_stream(handle(), stream), "set its stream");
    // Only now, since cuBLAS forgets the workspace when the stream is set.
    Check(api_.set_workspace(handle(), workspace, workspace_bytes), "set its workspace");
    Check(api_.set_atomics_mode(handle(), {}), "turn atomics off");
  }

  const Functions& api() const { return api_; }
  void* handle() const { return handle_.get(); }

  void Check(Status status, const char* action) const {
    if (status == 0) return;
    Fail(ErrorCode::kUnavailable, "{} failed to {}: {}", GpuBlas::kName, action,
         api_.status_string(status));
  }

 private:
  void* Create() const {
    void* created = nullptr;
    Check(api_.create(&created), "start");
    return created;
  }

  Functions api_;
  std::unique_ptr<void, Status (*)(void*)> handle_;
};

}  // namespace scull::dynload
