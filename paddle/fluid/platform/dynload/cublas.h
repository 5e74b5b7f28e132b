// Internal: the part of cuBLAS's interface that we call, as it has been since CUDA 11.
#pragma once

#include "paddle/fluid/platform/dynload/gpu_blas.h"

namespace scull::dynload::cublas {

enum Status : int {
  kSuccess = 0,
  kAllocFailed = 3,
  kInvalidValue = 7,
  kArchMismatch = 8,
  kNotSupported = 15
};
enum Operation : int { kNoTranspose = 0, kTranspose = 1 };
enum Type : int { kFloat32 = 0, kFloat64 = 1, kFloat16 = 2, kBFloat16 = 14 };
// kCompute32 rules out TF32, unless the math mode asks for it.
enum ComputeType : int { kCompute32 = 68, kCompute64 = 70 };
enum MathMode : int { kNoReducedPrecisionReduction = 16 };
enum AtomicsMode : int { kAtomicsNotAllowed = 0 };
enum Algorithm : int { kDefaultAlgorithm = -1 };

struct Functions {
  Status (*create)(void** handle);
  Status (*destroy)(void* handle);
  Status (*set_stream)(void* handle, void* stream);
  Status (*set_workspace)(void* handle, void* workspace, size_t bytes);
  Status (*set_math_mode)(void* handle, MathMode);
  Status (*set_atomics_mode)(void* handle, AtomicsMode);
  const char* (*status_string)(Status);
  // cublasGemmStridedBatchedEx
  Status (*gemm)(void* handle, Operation, Operation, int m, int n, int k, const void* alpha,
                 const void* a, Type, int lda, int64_t stride_a, const void* b, Type, int ldb,
                 int64_t stride_b, const void* beta, void* c, Type, int ldc, int64_t stride_c,
                 int batch, ComputeType, Algorithm);
};

GpuBlas Wrap(const Functions& functions, const std::string& description, size_t workspace_bytes);

}  // namespace scull::dynload::cublas
