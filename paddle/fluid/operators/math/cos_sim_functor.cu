// The threads along x share a pair of rows. The gradient reads them a second time, from cache.
#include "paddle/fluid/operators/math/detail/cos_sim_functor.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/row_launch.h"

namespace scull::math::detail {
namespace {

constexpr int64_t kPacksPerThread = 4;

template <typename Real>
struct Cosine {
  Real z;
  Real x_norm;
  Real y_norm;
};

template <typename Real>
__device__ Real Norm(Real squares) {
  return gpu::Sqrt(gpu::Max()(squares, static_cast<Real>(kLeastSquaredNorm)));
}

// Sums in the type Sum, and rounds the results to Real.
template <typename Real, typename Sum, typename T>
__device__ __forceinline__ Cosine<Real> Measure(const T* x, const T* y, int64_t count) {
  constexpr int N = gpu::kPackSize<T>;
  RowProducts<Sum> sums = {};
  for (int64_t k = threadIdx.x * N; k < count; k += blockDim.x * N) {
    const auto xs = LoadUpTo<N>(x + k, count - k);
    const auto ys = LoadUpTo<N>(y + k, count - k);
    RowProducts<Sum> of_pack = {};
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const Sum a = gpu::Widen(xs[i]);
      const Sum b = gpu::Widen(ys[i]);
      of_pack = of_pack + RowProducts<Sum>{a * a, a * b, b * b};
    }
    sums = sums + of_pack;
  }
  sums = BlockRowReduce(sums, RowProducts<Sum>{}, gpu::Sum());
  const Sum x_norm = Norm(sums.xx);
  const Sum y_norm = Norm(sums.yy);
  return {static_cast<Real>(sums.xy / (x_norm * y_norm)), static_cast<Real>(x_norm),
          static_cast<Real>(y_norm)};
}

// out = scale (a u - b v).
template <typename Real, typename T>
__device__ __forceinline__ void Combine(Real scale, Real a, const T* u, Real b, const T* v,
                                        int64_t count, T* out) {
  constexpr int N = gpu::kPackSize<T>;
  for (int64_t k = threadIdx.x * N; k < count; k += blockDim.x * N) {
    auto us = LoadUpTo<N>(u + k, count - k);
    const auto vs = LoadUpTo<N>(v + k, count - k);
#pragma unroll
    for (int i = 0; i < N; ++i) {
      us[i] = gpu::Narrow<T>(scale * (a * gpu::Widen(us[i]) - b * gpu::Widen(vs[i])));
    }
    StoreUpTo(out + k, count - k, us);
  }
}

template <typename T>
__global__ void __launch_bounds__(kMostThreadsInRow, 1) CosSimRows(CosSimArrays<T> a) {
  using Real = gpu::Accumulator<T>;
  const int64_t count = a.x.columns;
  for (int64_t row = FirstRow(); row < a.x.rows; row += RowStep()) {
    const T* const x = a.x[row];
    const T* const y = a.y[row];
    Cosine<Real> c = Measure<Real, Real>(x, y, count);
    if (sizeof(Real) < sizeof(double) && !(c.x_norm + c.y_norm < gpu::Infinity<Real>())) {
      c = Measure<Real, double>(x, y, count);
    }
    if (threadIdx.x == 0) {
      if (a.z != nullptr) a.z[row] = gpu::Narrow<T>(c.z);
      if (a.x_norm != nullptr) a.x_norm[row] = gpu::Narrow<T>(c.x_norm);
      if (a.y_norm != nullptr && row < a.y.rows) a.y_norm[row] = gpu::Narrow<T>(c.y_norm);
    }
    if (a.dz == nullptr) continue;
    const Real dz = gpu::Widen(a.dz[row]);
    if (a.dx.data != nullptr) {
      Combine(dz / c.x_norm, 1 / c.y_norm, y, c.z / c.x_norm, x, count, a.dx[row]);
    }
    if (a.dy.data != nullptr) {
      Combine(dz / c.y_norm, 1 / c.x_norm, x, c.z / c.y_norm, y, count, a.dy[row]);
    }
  }
}

}  // namespace

void CosSim(const GpuContext& context, const CosSimCall& call) {
  VisitGpuFloat(call.x.dtype(), [&]<typename T>() {
    const CosSimArrays<T> arrays = call.Arrays<T>();
    LaunchOverRows(context, CosSimRows<T>, arrays.x.rows,
                   CeilDiv(arrays.x.columns, kPacksPerThread * gpu::kPackSize<T>), arrays);
  });
}

}  // namespace scull::math::detail
