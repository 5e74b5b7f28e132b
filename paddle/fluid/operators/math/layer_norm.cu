#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/layer_norm.h"
#include "paddle/fluid/operators/math/detail/layer_norm_gpu.h"

namespace scull::math::detail {
namespace {

// One row of x + residual.
template <typename T>
struct SummedRow {
  __device__ __forceinline__ WidePack<T> Load(int64_t column) const {
    constexpr int N = gpu::kPackSize<T>;
    WidePack<T> z = {};
    Accumulate(z, LoadUpTo<N>(rows.x + start + column, rows.width - column));
    if (rows.residual != nullptr) {
      Accumulate(z, LoadUpTo<N>(rows.residual + start + column, rows.width - column));
    }
    return z;
  }

  const NormRows<T>& rows;
  int64_t start;
};

template <typename T>
__global__ void __launch_bounds__(kMostThreadsInRow, 1)
    NormalizeRows(NormRows<T> rows, T* y, T* mean, T* variance) {
  for (int64_t r = FirstRow(); r < rows.count; r += RowStep()) {
    const SummedRow<T> row{rows, r * rows.width};
    const auto moments = MeasureRow<T>(row, rows.width, rows.epsilon);
    StoreNormalized(row, rows.width, moments, rows.scale, rows.bias, y + row.start);
    if (threadIdx.x != 0) continue;
    if (mean != nullptr) mean[r] = gpu::Narrow<T>(moments.mean());
    if (variance != nullptr) variance[r] = gpu::Narrow<T>(moments.variance());
  }
}

// dx = (g - E[g] - n E[g n]) / deviation, where g = dy scale and n is the normalized row.
template <typename T>
__global__ void __launch_bounds__(kMostThreadsInRow, 1)
    DifferentiateRows(NormRows<T> rows, const T* dy, T* dx, gpu::Accumulator<T>* scale_terms) {
  using Real = gpu::Accumulator<T>;
  constexpr int64_t N = gpu::kPackSize<T>;
  const int64_t width = rows.width;
  for (int64_t r = FirstRow(); r < rows.count; r += RowStep()) {
    const SummedRow<T> row{rows, r * width};
    const auto moments = MeasureRow<T>(row, width, rows.epsilon);
    SumPair<Real> sums = {};
    for (int64_t column = threadIdx.x * N; column < width; column += blockDim.x * N) {
      const WidePack<T> z = row.Load(column);
      const WidePack<T> factor = LoadWide(rows.scale, column, width, 1);
      WidePack<T> terms = LoadWide(dy + row.start, column, width);
#pragma unroll
      for (int i = 0; i < N; ++i) {
        const Real n = column + i < width ? moments.Normalize(z[i]) : 0;
        const Real g = terms[i] * factor[i];
        sums = sums + SumPair<Real>{g, g * n};
        terms[i] *= n;
      }
      if (scale_terms != nullptr) {
        StoreUpTo(scale_terms + row.start + column, width - column, terms);
      }
    }
    if (dx == nullptr) continue;
    sums = BlockRowReduce(sums, SumPair<Real>{}, gpu::Sum());
    const Real mean_g = sums.first / static_cast<Real>(width);
    const Real mean_gn = sums.second / static_cast<Real>(width);
    for (int64_t column = threadIdx.x * N; column < width; column += blockDim.x * N) {
      const WidePack<T> z = row.Load(column);
      const WidePack<T> factor = LoadWide(rows.scale, column, width, 1);
      const WidePack<T> incoming = LoadWide(dy + row.start, column, width);
      gpu::Pack<T> out;
#pragma unroll
      for (int i = 0; i < N; ++i) {
        const Real centered = incoming[i] * factor[i] - mean_g - moments.Normalize(z[i]) * mean_gn;
        out[i] = gpu::Narrow<T>(centered * moments.inverse_deviation());
      }
      StoreUpTo(dx + row.start + column, width - column, out);
    }
  }
}

}  // namespace

void LayerNorm(const GpuContext& context, const NormInputs& in, Tensor* y, Tensor* mean,
               Tensor* variance) {
  VisitGpuFloat(in.x.dtype(), [&]<typename T>() {
    LaunchNormRows<T>(context, NormalizeRows<T>, in.rows, in.width, in.As<T>(), y->data<T>(),
                      DataOrNull<T>(mean), DataOrNull<T>(variance));
  });
}

void LayerNormGrad(const GpuContext& context, const NormInputs& in, const Tensor& dy, Tensor* dx,
                   Tensor* scale_terms) {
  VisitGpuFloat(in.x.dtype(), [&]<typename T>() {
    LaunchNormRows<T>(context, DifferentiateRows<T>, in.rows, in.width, in.As<T>(), dy.data<T>(),
                      DataOrNull<T>(dx), DataOrNull<gpu::Accumulator<T>>(scale_terms));
  });
}

}  // namespace scull::math::detail
