// The real cuBLAS.
#include <cuda_runtime_api.h>

#include "paddle/fluid/platform/dynload/cublas.h"

namespace scull::dynload {

const char* const GpuBlas::kName = "cuBLAS";

GpuBlas GpuBlas::Load() {
  // Streams and memory belong to the driver, so its release need not be that of our CUDA runtime.
  // That one comes first, though: a later one may load and then refuse the driver or the GPU.
  const std::string ours = fmt::format("libcublas.so.{}", CUDART_VERSION / 1000);
  const SharedLibrary library({ours.c_str(), "libcublas.so.13", "libcublas.so.12",
                               "libcublas.so.11", "/usr/local/cuda/lib64/libcublas.so"});
  cublas::Functions api = {};
  library.Bind("cublasCreate_v2", &api.create);
  library.Bind("cublasDestroy_v2", &api.destroy);
  library.Bind("cublasSetStream_v2", &api.set_stream);
  library.Bind("cublasSetWorkspace_v2", &api.set_workspace);
  library.Bind("cublasSetMathMode", &api.set_math_mode);
  library.Bind("cublasSetAtomicsMode", &api.set_atomics_mode);
  library.Bind("cublasGetStatusString", &api.status_string);
  library.Bind("cublasGemmStridedBatchedEx", &api.gemm);
  constexpr size_t kWorkspaceBytes = size_t{32} << 20;  // NVIDIA's advice for its largest GPUs
  return cublas::Wrap(api, library.file(), kWorkspaceBytes);
}

}  // namespace scull::dynload
