// The threads that share threadIdx.y work on one matrix.
#include <algorithm>

#include "paddle/fluid/operators/math/blas.h"
#include "paddle/fluid/operators/math/detail/block_row_reduce.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/matrix_inverse.h"

namespace scull::math::detail {
namespace {

constexpr int kMostThreads = 256;

template <typename T>
struct Candidate {
  T size;
  int row;
};

struct Larger {
  template <typename T>
  __device__ Candidate<T> operator()(Candidate<T> a, Candidate<T> b) const {
    return a.size > b.size || (a.size == b.size && a.row < b.row) ? a : b;
  }
};

// The row from k on with the largest element in `column`, or a NaN.
template <typename T>
__device__ __forceinline__ int FindPivot(Matrix<T> panel, int k, int column) {
  const Candidate<T> none{-1, k};
  Candidate<T> best = none;
  for (int64_t i = k + threadIdx.x; i < panel.rows; i += blockDim.x) {
    const T size = gpu::Abs(panel[i][column]);
    const Candidate<T> here{gpu::IsNan(size) ? gpu::Infinity<T>() : size, static_cast<int>(i)};
    best = Larger()(best, here);
  }
  return BlockRowReduce(best, none, Larger()).row;
}

// Calls body(i, j) on this thread's elements, of which neighbouring threads take neighbours.
template <typename Body>
__device__ __forceinline__ void ForEachElement(int64_t rows, int64_t columns, const Body& body) {
  const auto width = static_cast<unsigned>(columns);
  const unsigned down = blockDim.x / width;
  const unsigned right = blockDim.x % width;
  for (unsigned i = threadIdx.x / width, j = threadIdx.x % width; i < rows; i += down) {
    body(int64_t{i}, int64_t{j});
    if ((j += right) >= width) {
      j -= width;
      ++i;
    }
  }
}

// The steps for a panel that starts at the matrix's column `first`; false if a pivot was 0. The
// whole block calls it. `factors` has room for a column.
template <typename T>
__device__ __forceinline__ bool Eliminate(Matrix<T> panel, int first, T* factors, int* pivots) {
  bool regular = true;
  __syncthreads();
  for (int column = 0; column < panel.columns; ++column) {
    const int k = first + column;
    const int chosen = FindPivot(panel, k, column);
    const T pivot = panel[chosen][column];
    regular = regular && pivot != 0;
    if (threadIdx.x == 0) pivots[k] = chosen;
    __syncthreads();
    for (int64_t j = threadIdx.x; j < panel.columns; j += blockDim.x) {
      const T value = panel[chosen][j];
      panel[chosen][j] = panel[k][j];
      panel[k][j] = j == column ? 1 : value;
    }
    __syncthreads();
    for (int64_t i = threadIdx.x; i < panel.rows; i += blockDim.x) {
      factors[i] = panel[i][column] / pivot;
    }
    __syncthreads();
    ForEachElement(panel.rows, panel.columns, [&](int64_t i, int64_t j) {
      if (i != k) panel[i][j] = (j == column ? 0 : panel[i][j]) - factors[i] * panel[k][j];
    });
    __syncthreads();
    for (int64_t j = threadIdx.x; j < panel.columns; j += blockDim.x) panel[k][j] /= pivot;
  }
  __syncthreads();
  return regular;
}

// A matrix in shared memory has an odd stride, and two more rows for the factors and the pivots.
constexpr int64_t SharedElements(int64_t n) { return (n + 2) * (n | 1); }

template <typename T>
__global__ void __launch_bounds__(kMostThreads, 1)
    InvertInShared(int64_t count, int64_t n, const T* x, T* y, gpu::FaultSink faults) {
  const int64_t index = int64_t{blockIdx.x} * blockDim.y + threadIdx.y;
  const bool active = index < count;  // the others only keep the barriers company
  const Matrix<T> a{gpu::DynamicShared<T>() + threadIdx.y * SharedElements(n), n, n, n | 1};
  int* const pivots = reinterpret_cast<int*>(a[n + 1]);
  ForEachElement(n, n,
                 [&](int64_t i, int64_t j) { a[i][j] = active ? x[(index * n + i) * n + j] : 0; });
  if (!Eliminate(a, 0, a[n], pivots) && active && threadIdx.x == 0) faults.Report(index);
  for (int64_t i = threadIdx.x; i < n; i += blockDim.x) UndoPivoting(a[i], n, pivots);
  __syncthreads();
  if (active)
    ForEachElement(n, n, [&](int64_t i, int64_t j) { y[(index * n + i) * n + j] = a[i][j]; });
}

// One step of the blocked method, for all matrices.
template <typename T>
struct PanelStep {
  int64_t n;
  int64_t first;
  int64_t width;
  T* matrices;
  T* panels;
  T* pivot_rows;
  T* factors;
  int* pivots;
};

// Everything but the product. A block takes a matrix.
template <typename T>
__global__ void __launch_bounds__(kMostThreads)
    PreparePanels(PanelStep<T> step, gpu::FaultSink faults) {
  const int64_t n = step.n;
  const int64_t top = blockIdx.x * n;
  const Matrix<T> a{step.matrices + top * n, n, n, n};
  const Matrix<T> panel{step.panels + top * step.width, n, step.width, step.width};
  T* const pivot_rows = step.pivot_rows + top * step.width;
  int* const pivots = step.pivots + top;
  ForEachElement(n, step.width, [&](int64_t i, int64_t j) {
    panel[i][j] = a[i][step.first + j];
    a[i][step.first + j] = 0;
  });
  const bool regular = Eliminate(panel, static_cast<int>(step.first), step.factors + top, pivots);
  if (!regular && threadIdx.x == 0) faults.Report(blockIdx.x);
  for (int64_t j = threadIdx.x; j < n; j += blockDim.x) {
    for (int64_t k = step.first; k < step.first + step.width; ++k) {
      pivot_rows[(k - step.first) * n + j] = j == k ? 1 : a[pivots[k]][j];
      a[pivots[k]][j] = a[k][j];
      a[k][j] = 0;
    }
  }
}

template <typename T>
__global__ void UndoPivotingOfRows(int64_t rows, int64_t n, const int* pivots, T* y) {
  for (const int64_t i : gpu::GridStride(rows)) UndoPivoting(y + i * n, n, pivots + i / n * n);
}

template <typename T>
void InvertByPanels(const GpuContext& context, int64_t count, int64_t n, Tensor* y) {
  Scratch scratch(context);
  const int64_t rows = count * n;
  PanelStep<T> step{.n = n,
                    .matrices = y->data<T>(),
                    .panels = scratch.Take<T>(rows * kInversePanel),
                    .pivot_rows = scratch.Take<T>(rows * kInversePanel),
                    .factors = scratch.Take<T>(rows),
                    .pivots = scratch.Take<int>(rows)};
  Tensor matrices = y->Reshape({count, n, n});
  const GemmFunctor<GpuContext> add_product({.beta = 1});
  for (; step.first < n; step.first += kInversePanel) {
    step.width = std::min(kInversePanel, n - step.first);
    gpu::Launch(context, PreparePanels<T>, count, kMostThreads, 0, step,
                context.Faults(kSingularMessage));
    add_product(context, Tensor::Borrow(step.panels, {count, n, step.width}, context.place()),
                Tensor::Borrow(step.pivot_rows, {count, step.width, n}, context.place()),
                &matrices);
  }
  gpu::LaunchElementwise(context, UndoPivotingOfRows<T>, rows, rows, n, step.pivots, step.matrices);
}

}  // namespace

void Invert(const GpuContext& context, int64_t count, int64_t n, const Tensor& x, Tensor* y) {
  VisitFloat(x.dtype(), [&]<typename T>() {
    if (n > kLargestUnblocked) {
      if (y->raw_data() != x.raw_data()) x.CopyTo(context, context.place(), y);
      return InvertByPanels<T>(context, count, n, y);
    }
    const auto wanted = PowerOfTwoFrom(n * n / 8);
    const int64_t threads = std::min<int64_t>(wanted, kMostThreads);
    const int64_t teams = threads > context.warp_size() ? 1 : gpu::kMaxWarpSize / threads;
    gpu::Launch(context, InvertInShared<T>, CeilDiv(count, teams), {threads, teams},
                teams * SharedElements(n) * SizeOf(x.dtype()), count, n, x.data<T>(), y->data<T>(),
                context.Faults(kSingularMessage));
  });
}

}  // namespace scull::math::detail
