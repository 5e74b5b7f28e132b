// The GPU's matrix product: the vendor's where it can be had, and else that of gemm.cu.
#include <algorithm>
#include <limits>
#include <mutex>

#include "paddle/fluid/operators/math/detail/gpu_product.h"
#include "paddle/fluid/operators/math/detail/matmul.h"
#include "paddle/fluid/platform/dynload/gpu_blas.h"
#include "paddle/fluid/platform/gpu/gpu_context.h"
#include "paddle/fluid/platform/gpu/half.h"
#include "paddle/fluid/platform/gpu/recording.h"
#include "paddle/fluid/platform/gpu/scoped_device.h"

namespace scull::math::detail {
namespace {

using dynload::ColumnMajorGemm;

// A context's handle, if the library is there.
class VendorBlas {
 public:
  explicit VendorBlas(const GpuContext& context) : place_(context.place()) {
    if (const auto* library = dynload::Loaded<dynload::GpuBlas>::Get().api()) {
      // Not from the context's allocator, whose limits and cache are meant for tensors.
      workspace_.reset(
          gpu::runtime::Allocate(library->workspace_bytes),
          [device = place_.index()](void* memory) { gpu::FreeBetweenCaptures(device, memory); });
      handle_ = library->open(context.stream(), workspace_.get());
    }
  }

  bool Gemm(const ColumnMajorGemm& gemm) {
    if (handle_ == nullptr) return false;
    const gpu::ScopedDevice current(place_);
    const std::lock_guard lock(mutex_);
    return handle_->Gemm(gemm);
  }

 private:
  Place place_;
  std::mutex mutex_;
  std::shared_ptr<void> workspace_;
  std::unique_ptr<dynload::GpuBlasHandle> handle_;
};

ColumnMajorGemm::Type VendorType(DataType dtype) {
  using enum ColumnMajorGemm::Type;
  if (IsHalf(dtype)) return dtype == DataType::kFloat16 ? kFloat16 : kBFloat16;
  return dtype == DataType::kFloat32 ? kFloat32 : kFloat64;
}

template <typename Void>
ColumnMajorGemm::Matrices<Void> VendorMatrices(const MatrixBatch<Void>& matrices) {
  return {matrices.data, static_cast<int>(matrices.stride), matrices.batch_stride};
}

}  // namespace

bool MultiplyWithVendor(const GpuContext& context, const StridedProduct& product) {
  const StridedProduct& p = product;
  const int64_t largest = std::max({p.m, p.n, p.k, p.batch, p.a.stride, p.b.stride, p.c.stride});
  if (p.empty() || p.only_scales() || largest > std::numeric_limits<int>::max()) return false;
  const double wide[] = {p.alpha, p.beta};
  const float narrow[] = {static_cast<float>(p.alpha), static_cast<float>(p.beta)};
  const auto scalar = [&](int which) -> const void* {
    if (p.dtype == DataType::kFloat64) return &wide[which];
    return &narrow[which];
  };
  // Read as column-major, each matrix is its own transpose. So the vendor computes c' = b' a'.
  return context.Library<VendorBlas>().Gemm({.type = VendorType(p.dtype),
                                             .transpose_a = p.b.transposed,
                                             .transpose_b = p.a.transposed,
                                             .m = static_cast<int>(p.n),
                                             .n = static_cast<int>(p.m),
                                             .k = static_cast<int>(p.k),
                                             .batch = static_cast<int>(p.batch),
                                             .alpha = scalar(0),
                                             .beta = scalar(1),
                                             .a = VendorMatrices(p.b),
                                             .b = VendorMatrices(p.a),
                                             .c = VendorMatrices(p.c)});
}

void Multiply(const GpuContext& context, const StridedProduct& product) {
  if (!MultiplyWithVendor(context, product)) MultiplyWithKernels(context, product);
}

template <typename T>
void Matmul(const GpuContext& context, Matrix<const T> a, Matrix<const T> b, Matrix<T> c,
            MatmulOptions options) {
  // A single row's stride means nothing, but the vendors want it to be at least the row's width.
  const auto stride = [](const auto& matrix) { return std::max(matrix.stride, matrix.columns); };
  Multiply(context, {.dtype = kDataTypeOf<T>,
                     .m = c.rows,
                     .n = c.columns,
                     .k = options.transpose_a ? a.rows : a.columns,
                     .a = {a.data, stride(a), 0, options.transpose_a},
                     .b = {b.data, stride(b), 0, options.transpose_b},
                     .c = {c.data, stride(c)},
                     .beta = options.accumulate ? 1.0 : 0.0});
}

template void Matmul(const GpuContext&, Matrix<const float>, Matrix<const float>, Matrix<float>,
                     MatmulOptions);
template void Matmul(const GpuContext&, Matrix<const double>, Matrix<const double>, Matrix<double>,
                     MatmulOptions);
template void Matmul(const GpuContext&, Matrix<const gpu::Half>, Matrix<const gpu::Half>,
                     Matrix<gpu::Half>, MatmulOptions);
template void Matmul(const GpuContext&, Matrix<const gpu::BFloat16>, Matrix<const gpu::BFloat16>,
                     Matrix<gpu::BFloat16>, MatmulOptions);

}  // namespace scull::math::detail
