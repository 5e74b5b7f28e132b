// What takes cuBLAS's place under the emulator: its interface and its rules, computed on the host.
#include <algorithm>
#include <vector>

#include "paddle/fluid/platform/dynload/cublas.h"
#include "paddle/fluid/platform/gpu/emulator/stream.h"
#include "paddle/fluid/platform/gpu/half.h"

namespace scull::dynload {
namespace cublas {
namespace {

struct Handle {
  gpu::emulator::Stream* stream = nullptr;
  void* workspace = nullptr;
  MathMode math_mode{};
};

Status Create(void** handle) {
  gpu::emulator::RefuseDuringCapture("start cuBLAS");
  *handle = new Handle;
  return kSuccess;
}

Status Destroy(void* handle) {
  gpu::emulator::BreakCaptures();  // it waits for the whole device
  delete static_cast<Handle*>(handle);
  return kSuccess;
}

Status SetStream(void* handle, void* stream) {
  static_cast<Handle*>(handle)->stream = static_cast<gpu::emulator::Stream*>(stream);
  static_cast<Handle*>(handle)->workspace = nullptr;
  return kSuccess;
}

Status SetWorkspace(void* handle, void* workspace, size_t /*bytes*/) {
  if (reinterpret_cast<uintptr_t>(workspace) % 256 != 0) return kInvalidValue;
  static_cast<Handle*>(handle)->workspace = workspace;
  return kSuccess;
}

Status SetMathMode(void* handle, MathMode mode) {
  static_cast<Handle*>(handle)->math_mode = mode;
  return kSuccess;
}

struct Factor {
  template <typename T>
  gpu::Accumulator<T> At(int64_t item, int64_t row, int64_t column) const {
    const int64_t offset =
        operation == kTranspose ? column + row * leading : row + column * leading;
    return gpu::Widen(static_cast<const T*>(data)[item * stride + offset]);
  }

  const void* data;
  Operation operation;
  int leading;
  int64_t stride;
};

// One product of a batch. Each column of c is summed on its own, in the order of k.
template <typename T, typename Sum = gpu::Accumulator<T>>
void Multiply(int64_t item, int64_t m, int64_t n, int64_t k, Sum alpha, const Factor& a,
              const Factor& b, Sum beta, T* c, int64_t ldc) {
  std::vector<Sum> packed(m * k);
  for (int64_t term = 0; term < k; ++term) {
    for (int64_t row = 0; row < m; ++row) packed[term * m + row] = a.At<T>(item, row, term);
  }
  std::vector<Sum> sums(m);
  for (int64_t column = 0; column < n; ++column) {
    std::ranges::fill(sums, 0);
    for (int64_t term = 0; term < k; ++term) {
      const Sum weight = b.At<T>(item, term, column);
      for (int64_t row = 0; row < m; ++row) sums[row] += packed[term * m + row] * weight;
    }
    for (int64_t row = 0; row < m; ++row) {
      T& out = c[row + column * ldc];
      out = gpu::Narrow<T>(alpha * sums[row] + (beta != 0 ? beta * gpu::Widen(out) : 0));
    }
  }
}

Status Gemm(void* handle, Operation op_a, Operation op_b, int m, int n, int k, const void* alpha,
            const void* a, Type type_a, int lda, int64_t stride_a, const void* b, Type type_b,
            int ldb, int64_t stride_b, const void* beta, void* c, Type type, int ldc,
            int64_t stride_c, int batch, ComputeType compute, Algorithm /*algorithm*/) {
  if (std::min({m, n, k, batch}) < 0 || lda < std::max(1, op_a == kTranspose ? k : m) ||
      ldb < std::max(1, op_b == kTranspose ? n : k) || ldc < std::max(1, m)) {
    return kInvalidValue;
  }
  if (type_a != type || type_b != type || (compute == kCompute64) != (type == kFloat64)) {
    return kNotSupported;
  }
  const Handle& state = *static_cast<const Handle*>(handle);
  // cuBLAS would then be free to sum halves in halves, which no test here could see.
  if (state.math_mode != kNoReducedPrecisionReduction) return kInvalidValue;
  if (state.workspace == nullptr) gpu::emulator::RefuseDuringCapture("let cuBLAS allocate");
  const auto run = [&]<typename T>(T* results) {
    using Sum = gpu::Accumulator<T>;
    // As in cuBLAS, a graph keeps the values of scalars that are on the host.
    const Sum times = *static_cast<const Sum*>(alpha), kept = *static_cast<const Sum*>(beta);
    state.stream->Queue([=] {
      const gpu::emulator::DeviceAccess access({a, b, c});
      for (int64_t item = 0; item < batch; ++item) {
        Multiply(item, m, n, k, times, {a, op_a, lda, stride_a}, {b, op_b, ldb, stride_b}, kept,
                 results + item * stride_c, ldc);
      }
    });
  };
  if (type == kFloat16) run(static_cast<gpu::Half*>(c));
  if (type == kBFloat16) run(static_cast<gpu::BFloat16*>(c));
  if (type == kFloat32) run(static_cast<float*>(c));
  if (type == kFloat64) run(static_cast<double*>(c));
  return kSuccess;
}

}  // namespace
}  // namespace cublas

const char* const GpuBlas::kName = "cuBLAS";

GpuBlas GpuBlas::Load() {
  const auto accept = [](auto... /*arguments*/) { return cublas::kSuccess; };
  const auto describe = [](cublas::Status /*status*/) { return "an argument is invalid"; };
  return cublas::Wrap({cublas::Create, cublas::Destroy, cublas::SetStream, cublas::SetWorkspace,
                       cublas::SetMathMode, accept, describe, cublas::Gemm},
                      "the emulator's stand-in", /*workspace_bytes=*/256);
}

}  // namespace scull::dynload
