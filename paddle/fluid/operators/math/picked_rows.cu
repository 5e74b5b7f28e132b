#include <algorithm>
#include <bit>

#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/detail/optional_data.h"
#include "paddle/fluid/operators/math/detail/picked_rows.h"

namespace scull::math::detail {
namespace {

// The pack of columns that falls to one thread.
template <typename T>
struct Cell {
  static constexpr int N = gpu::kPackSize<T>;

  SCULL_HOST_DEVICE static int64_t Count(int64_t rows, int64_t columns) {
    return rows * CeilDiv(columns, N);
  }

  __device__ Cell(int64_t index, int64_t columns)
      : row(index / CeilDiv(columns, N)),
        column(index % CeilDiv(columns, N) * N),
        rest(columns - column) {}

  __device__ gpu::Pack<T> Load(const T* from) const { return LoadUpTo<N>(from + column, rest); }
  __device__ void Store(const gpu::Pack<T>& pack, T* to) const {
    StoreUpTo(to + column, rest, pack);
  }
  __device__ void AddTo(gpu::Pack<T> pack, T* to) const {
    Accumulate(pack, Load(to));
    Store(pack, to);
  }

  int64_t row;
  int64_t column;
  int64_t rest;
};

// 2^shift neighbouring lanes take one pick.
template <typename T>
__global__ void __launch_bounds__(gpu::kElementwiseThreads)
    Dots(Picks picks, Matrix<const T> x, Matrix<const T> weight, const T* bias, int shift, T* t) {
  constexpr int N = gpu::kPackSize<T>;
  const int lanes = 1 << shift;
  for (int64_t thread : gpu::GridStride(picks.rows * picks.columns << shift)) {
    const int64_t at = thread >> shift;
    const int64_t lane = thread & (lanes - 1);
    const int64_t k = picks.data[at];
    if (k == kNoRow) continue;
    const T* const sample = x[at / picks.columns];
    T sum = 0;
    for (int64_t i = lane * N; i < x.columns; i += int64_t{lanes} * N) {
      const gpu::Pack<T> a = LoadUpTo<N>(sample + i, x.columns - i);
      const gpu::Pack<T> b = LoadUpTo<N>(weight[k] + i, x.columns - i);
#pragma unroll
      for (int e = 0; e < N; ++e) sum += a[e] * b[e];
    }
    sum = gpu::WarpReduce(sum, gpu::Sum(), lanes);
    if (lane == 0) t[at] += bias != nullptr ? sum + bias[k] : sum;
  }
}

template <typename T>
__global__ void __launch_bounds__(gpu::kElementwiseThreads)
    CombineRows(Picks picks, Matrix<const T> t, Matrix<const T> weight, Matrix<T> dx) {
  for (int64_t index : gpu::GridStride(Cell<T>::Count(dx.rows, dx.columns))) {
    const Cell<T> cell(index, dx.columns);
    gpu::Pack<T> sums = {};
    for (int64_t j = 0; j < picks.columns; ++j) {
      const int64_t k = picks[cell.row][j];
      if (k == kNoRow) continue;
      const gpu::Pack<T> row = cell.Load(weight[k]);
#pragma unroll
      for (int e = 0; e < Cell<T>::N; ++e) sums[e] += t[cell.row][j] * row[e];
    }
    cell.AddTo(sums, dx[cell.row]);
  }
}

// terms[i S + j] = t[i, j] x[i].
template <typename T>
__global__ void __launch_bounds__(gpu::kElementwiseThreads)
    ScaleSamples(Matrix<const T> t, Matrix<const T> x, Matrix<T> terms) {
  for (int64_t index : gpu::GridStride(Cell<T>::Count(terms.rows, terms.columns))) {
    const Cell<T> cell(index, terms.columns);
    gpu::Pack<T> term = cell.Load(x[cell.row / t.columns]);
#pragma unroll
    for (int e = 0; e < Cell<T>::N; ++e) term[e] *= t.data[cell.row];
    cell.Store(term, terms[cell.row]);
  }
}

// The ids are distinct but for those of the spare groups, which lie past the last row.
template <typename T>
__global__ void __launch_bounds__(gpu::kElementwiseThreads)
    AddTotals(Matrix<const T> totals, const int64_t* ids, Matrix<T> sums) {
  for (int64_t index : gpu::GridStride(Cell<T>::Count(totals.rows, totals.columns))) {
    const Cell<T> cell(index, totals.columns);
    const int64_t row = ids != nullptr ? ids[cell.row] : cell.row;
    if (row < sums.rows) cell.AddTo(cell.Load(totals[cell.row]), sums[row]);
  }
}

}  // namespace

void AddPickedDots(const GpuContext& context, Picks picks, const Tensor* x, const Tensor* weight,
                   const Tensor* bias, Tensor* t) {
  VisitFloat(t->dtype(), [&]<typename T>() {
    const Matrix<const T> samples = MatrixOrNone<T>(x);
    const int64_t lanes =
        std::clamp<int64_t>(Cell<T>::Count(1, samples.columns), 1, context.warp_size());
    const int shift = static_cast<int>(std::bit_width(static_cast<uint64_t>(lanes - 1)));
    gpu::LaunchElementwise(context, Dots<T>, t->numel() << shift, picks, samples,
                           MatrixOrNone<T>(weight), DataOrNull<T>(bias), shift, t->data<T>());
  });
}

void AddPickedRows(const GpuContext& context, Picks picks, const Tensor& t, const Tensor& weight,
                   Tensor* dx) {
  VisitFloat(t.dtype(), [&]<typename T>() {
    gpu::LaunchElementwise(context, CombineRows<T>, Cell<T>::Count(dx->rows(), dx->columns()),
                           picks, t.matrix<T>(), weight.matrix<T>(), dx->matrix<T>());
  });
}

// Writing the terms out lets SumGroups keep the device busy, however uneven the groups are.
void AddGroups(const GpuContext& context, const RowGroups<SortedIds>& groups, const Tensor& t,
               const Tensor* x, bool by_id, Tensor* sums) {
  if (groups.count == 0 || sums->numel() == 0) return;
  const int64_t width = sums->columns();
  Scratch scratch(context);
  Tensor terms = x != nullptr ? Tensor(scratch.allocator()) : t.Reshape({t.numel(), 1});
  Tensor totals(scratch.allocator());
  terms.Resize(context, t.dtype(), {t.numel(), width});
  totals.Resize(context, t.dtype(), {std::min(groups.count, sums->rows()), width});
  VisitFloat(t.dtype(), [&]<typename T>() {
    if (x != nullptr) {
      gpu::LaunchElementwise(context, ScaleSamples<T>, Cell<T>::Count(t.numel(), width),
                             t.matrix<T>(), x->matrix<T>(), terms.matrix<T>());
    }
    SumGroups(context, groups.members, terms, &totals);
    gpu::LaunchElementwise(context, AddTotals<T>, Cell<T>::Count(totals.rows(), width),
                           totals.matrix<T>(), by_id ? groups.ids : nullptr, sums->matrix<T>());
  });
}

}  // namespace scull::math::detail
