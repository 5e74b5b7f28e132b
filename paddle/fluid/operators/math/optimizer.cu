#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/optimizer.h"

namespace scull::math::detail {
namespace {

// The formulas' vocabulary, on scalars.
#define SCULL_FORMULA __device__ __forceinline__
using gpu::Abs;
using gpu::Pow;
using gpu::Sqrt;
// clang-format off
template <typename T, typename U> SCULL_FORMULA T Splat(U x) { return static_cast<T>(x); }
template <typename T> SCULL_FORMULA T Add(T a, T b) { return a + b; }
template <typename T> SCULL_FORMULA T Sub(T a, T b) { return a - b; }
template <typename T> SCULL_FORMULA T Mul(T a, T b) { return a * b; }
template <typename T> SCULL_FORMULA T Div(T a, T b) { return a / b; }
template <typename T> SCULL_FORMULA T MulAdd(T a, T b, T c) { return a * b + c; }
template <typename T> SCULL_FORMULA T NegMulAdd(T a, T b, T c) { return c - a * b; }
template <typename T> SCULL_FORMULA T CopySign(T size, T sign) { return sign < 0 ? -size : size; }
template <typename T> SCULL_FORMULA bool Eq(T a, T b) { return a == b; }
template <typename T> SCULL_FORMULA bool Lt(T a, T b) { return a < b; }
template <typename T> SCULL_FORMULA bool Le(T a, T b) { return a <= b; }
template <typename T> SCULL_FORMULA T IfThenZeroElse(bool zero, T x) { return zero ? 0 : x; }
// clang-format on
#include "paddle/fluid/operators/math/detail/optimizer_formulas.h"
#undef SCULL_FORMULA

// A row of the parameter, and that of the gradient which goes with it, or -1.
struct RowPair {
  int64_t parameter;
  int64_t gradient;
};

template <typename T>
__device__ RowPair PairAt(const OptimizerPass<T>& pass, int64_t index) {
  if (!pass.sparse) return {index, index};
  if (pass.lazy) return {pass.rows[index], index};
  int64_t low = 0;
  for (int64_t high = pass.row_count; low < high;) {
    const int64_t middle = (low + high) / 2;
    if (pass.rows[middle] < index) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return {index, low < pass.row_count && pass.rows[low] == index ? low : -1};
}

// A thread takes a pack of one of `rows` rows.
template <Formula kFormula, typename T>
__global__ void __launch_bounds__(gpu::kElementwiseThreads, 1)
    UpdatePacks(OptimizerPass<T> pass, int64_t rows) {
  constexpr int N = gpu::kPackSize<T>;
  constexpr int kStates = StateCount(kFormula);
  constexpr int kStatesRead = kFormula == Formula::kLambDirection ? 2 : kStates;
  const Coefficients<T> c = pass.Trusted();
  const int64_t packs = CeilDiv(pass.width, N);
  for (const int64_t item : gpu::GridStride(rows * packs)) {
    const int64_t index = rows == 1 ? 0 : item / packs;
    const RowPair row = PairAt(pass, index);
    if (row.parameter >= pass.height) continue;
    const int64_t column = (item - index * packs) * N;
    const int64_t at = row.parameter * pass.width + column;
    const int64_t rest = pass.width - column;

    gpu::Pack<T> p = LoadUpTo<N>(pass.arrays.parameter + at, rest);
    gpu::Pack<T> g = {};
    gpu::Pack<T> s[3] = {};
    if (row.gradient >= 0) {
      g = LoadUpTo<N>(pass.gradient + row.gradient * pass.width + column, rest);
    }
#pragma unroll
    for (int k = 0; k < kStatesRead; ++k) s[k] = LoadUpTo<N>(pass.arrays.states[k] + at, rest);
#pragma unroll
    for (int i = 0; i < N; ++i) Apply<kFormula>(c, g[i], p[i], s[0][i], s[1][i], s[2][i]);
    if (kFormula != Formula::kLambDirection) StoreUpTo(pass.arrays.parameter + at, rest, p);
#pragma unroll
    for (int k = 0; k < kStates; ++k) StoreUpTo(pass.arrays.states[k] + at, rest, s[k]);
  }
}

}  // namespace

template <typename T>
void RunPass(const GpuContext& context, const OptimizerPass<T>& pass) {
  const int64_t rows = pass.lazy ? pass.row_count : pass.height;
  VisitFormula(pass.formula, [&]<Formula kFormula>() {
    gpu::LaunchElementwise(context, UpdatePacks<kFormula, T>,
                           rows * CeilDiv(pass.width, gpu::kPackSize<T>), pass, rows);
  });
}

template void RunPass(const GpuContext&, const OptimizerPass<float>&);
template void RunPass(const GpuContext&, const OptimizerPass<double>&);

}  // namespace scull::math::detail
