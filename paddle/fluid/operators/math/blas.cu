// blas on the GPU. The matrix products are those of the library `gemm`.
#include <algorithm>

#include "paddle/fluid/operators/math/detail/blas.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/optional_data.h"
#include "paddle/fluid/platform/gpu/device.h"

namespace scull::math::detail {
namespace {

using gpu::Accumulator;

constexpr int kThreads = 256;

// A vector as `packs` whole packs, and then `rest` single elements.
template <typename T>
struct Split {
  static constexpr int kPack = gpu::kPackSize<T>;

  Split(int64_t count, const T* x, const T* y)
      : packs(gpu::CanPack<kPack>(x) && gpu::CanPack<kPack>(y) ? count / kPack : 0),
        rest(count - packs * kPack) {}

  int64_t steps() const { return std::max(packs, rest); }

  int64_t packs, rest;
};

template <int kPack, typename T>
__device__ __forceinline__ void Update(Accumulator<T> alpha, const T* x, T* y, bool add) {
  auto values = gpu::LoadPack<kPack>(x);
  const auto old = add ? gpu::LoadPack<kPack>(y) : values;
#pragma unroll
  for (int i = 0; i < kPack; ++i) {
    const Accumulator<T> scaled = alpha * gpu::Widen(values[i]);
    values[i] = gpu::Narrow<T>(add ? scaled + gpu::Widen(old[i]) : scaled);
  }
  gpu::StorePack(y, values);
}

// y = alpha x, or with `add` y += alpha x.
template <typename T>
__global__ void UpdateKernel(Split<T> split, Accumulator<T> alpha, const T* x, T* y, bool add) {
  constexpr int kPack = Split<T>::kPack;
  const int64_t tail = split.packs * kPack;
  for (int64_t i : gpu::GridStride(split.packs)) {
    Update<kPack>(alpha, x + i * kPack, y + i * kPack, add);
  }
  for (int64_t i : gpu::GridStride(split.rest)) Update<1>(alpha, x + tail + i, y + tail + i, add);
}

void LaunchUpdate(const GpuContext& context, double alpha, const Tensor& x, Tensor* y, bool add) {
  VisitGpuFloat(x.dtype(), [&]<typename T>() {
    const Split<T> split(x.numel(), x.data<T>(), y->data<T>());
    gpu::LaunchElementwise(context, UpdateKernel<T>, split.steps(), split,
                           static_cast<Accumulator<T>>(alpha), x.data<T>(), y->data<T>(), add);
  });
}

// Thread 0 stores the sum of the block's values.
template <typename T>
__device__ void StoreBlockSum(Accumulator<T> value, T* total) {
  __shared__ Accumulator<T> warp_sums[kThreads / gpu::kMinWarpSize];
  value = gpu::WarpReduce(value, gpu::Sum());
  if (gpu::Lane() == 0) warp_sums[gpu::WarpInBlock()] = value;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int warp = 1; warp < kThreads / gpu::WarpSize(); ++warp) value += warp_sums[warp];
  *total = gpu::Narrow<T>(value);
}

template <int kPack, typename T>
__device__ __forceinline__ Accumulator<T> SumOfTerms(const T* x, const T* y, int64_t first) {
  const auto left = gpu::LoadPack<kPack>(x + first);
  const auto right = y != nullptr ? gpu::LoadPack<kPack>(y + first) : left;
  Accumulator<T> sum = 0;
#pragma unroll
  for (int i = 0; i < kPack; ++i) {
    const Accumulator<T> value = gpu::Widen(left[i]);
    sum += y != nullptr ? value * gpu::Widen(right[i]) : gpu::Abs(value);
  }
  return sum;
}

template <typename T>
__global__ void __launch_bounds__(kThreads)
    PartsKernel(Split<T> split, const T* x, const T* y, Accumulator<T>* parts) {
  constexpr int kPack = Split<T>::kPack;
  Accumulator<T> sum = 0;
  for (int64_t i : gpu::GridStride(split.packs)) sum += SumOfTerms<kPack>(x, y, i * kPack);
  for (int64_t i : gpu::GridStride(split.rest)) sum += SumOfTerms<1>(x, y, split.packs * kPack + i);
  StoreBlockSum(sum, parts + blockIdx.x);
}

template <typename T>
__global__ void __launch_bounds__(kThreads)
    TotalKernel(const Accumulator<T>* parts, int64_t count, T* total) {
  Accumulator<T> sum = 0;
  for (int64_t i : gpu::GridStride(count)) sum += parts[i];
  StoreBlockSum(sum, total);
}

// Triangular systems a x = alpha b, with one in each column of x, which holds b at first.
struct Systems {
  int64_t batch = 0;
  int64_t columns = 0;
  Factor a;
  MatrixBatch<void> x;
  bool upper = false;
  bool unit_diagonal = false;
};

constexpr int kSolverLanes = gpu::kMinWarpSize;  // the threads that solve one system
constexpr int kSolvers = kThreads / kSolverLanes;
constexpr int kUnknownsPerLane = 2;
constexpr int kLeafSize = kSolverLanes * kUnknownsPerLane;

// Substitution in one column. `lower` is the triangle, and its unknowns lie `step` apart.
template <typename T>
__device__ void Substitute(const T (&lower)[kLeafSize][kLeafSize + 1], int size, T alpha, T* x,
                           int64_t step) {
  const int lane = threadIdx.x % kSolverLanes;
  T values[kUnknownsPerLane];
#pragma unroll
  for (int slot = 0; slot < kUnknownsPerLane; ++slot) {
    const int row = slot * kSolverLanes + lane;
    values[slot] = row < size ? alpha * x[row * step] : 0;
  }
#pragma unroll
  for (int slot = 0; slot < kUnknownsPerLane; ++slot) {
    for (int owner = 0; owner < kSolverLanes && slot * kSolverLanes + owner < size; ++owner) {
      const int pivot = slot * kSolverLanes + owner;
      const T solved = gpu::ShuffleIndex(values[slot], owner, kSolverLanes) / lower[pivot][pivot];
      if (lane == owner) x[pivot * step] = solved;
#pragma unroll
      for (int later = slot; later < kUnknownsPerLane; ++later) {
        const int row = later * kSolverLanes + lane;
        if (row > pivot && row < size) values[later] -= lower[row][pivot] * solved;
      }
    }
  }
}

// Solves for `size` unknowns from `first` on. An upper triangle is a lower one read backwards.
template <typename T>
__global__ void __launch_bounds__(kThreads)
    LeafKernel(Systems s, int64_t first, int size, T alpha) {
  __shared__ T lower[kLeafSize][kLeafSize + 1];
  const int64_t start = s.upper ? first + size - 1 : first;
  const int direction = s.upper ? -1 : 1;
  for (int64_t item = blockIdx.y; item < s.batch; item += gridDim.y) {
    for (int i = threadIdx.x; i < kLeafSize * kLeafSize; i += kThreads) {
      const int row = s.a.transposed ? i % kLeafSize : i / kLeafSize;
      const int column = s.a.transposed ? i / kLeafSize : i % kLeafSize;
      if (row >= size || column > row) continue;
      const T* element = s.a.At<const T>(item, start + direction * row, start + direction * column);
      lower[row][column] = row == column && s.unit_diagonal ? 1 : *element;
    }
    __syncthreads();
    for (int64_t column = blockIdx.x * kSolvers + threadIdx.x / kSolverLanes; column < s.columns;
         column += gridDim.x * kSolvers) {
      Substitute(lower, size, alpha, s.x.At<T>(item, start, column), direction * s.x.row_step());
    }
    __syncthreads();
  }
}

// Solves one half, takes its share out of the other with a product, and solves that. So nearly all
// of the arithmetic is in large products.
template <typename T>
void Solve(const GpuContext& context, const Systems& s, int64_t first, int64_t size, double alpha) {
  if (size <= kLeafSize) {
    const int64_t items = gpu::LimitBlocks(context, s.batch);
    const int64_t blocks = gpu::LimitBlocks(context, items * CeilDiv(s.columns, kSolvers));
    return gpu::Launch(context, LeafKernel<T>, {blocks / items, items}, kThreads, 0, s, first,
                       static_cast<int>(size), static_cast<T>(alpha));
  }
  const int64_t half = RoundUp(size / 2, kLeafSize);
  const int64_t known = s.upper ? first + size - half : first;
  const int64_t open = s.upper ? first : first + half;
  Solve<T>(context, s, known, half, alpha);
  const StridedProduct update = {
      .dtype = kDataTypeOf<T>,
      .m = size - half,
      .n = s.columns,
      .k = half,
      .a = {s.a.At<const T>(0, open, known), s.a.stride, s.a.batch_stride, s.a.transposed},
      .b = {s.x.At<T>(0, known, 0), s.x.stride, s.x.batch_stride, s.x.transposed},
      .c = {s.x.At<T>(0, open, 0), s.x.stride, s.x.batch_stride, s.x.transposed},
      .batch = s.batch,
      .alpha = -1,
      .beta = alpha};
  Multiply(context, s.x.transposed ? update.Transposed() : update);
  Solve<T>(context, s, open, size - half, 1);
}

}  // namespace

void SolveTriangular(const GpuContext& context, const TrsmOptions& options, const Tensor& a,
                     Tensor* x) {
  // x op(a) = b is op(a)' x' = b'.
  const bool transposed = options.transpose != options.right;
  const int64_t n = a.columns();
  const int64_t batch = a.rows() / n;
  const Systems systems = {.batch = batch,
                           .columns = x->numel() / batch / n,
                           .a = FactorOf(a, transposed),
                           .x = options.right ? ResultOf(x).Transposed() : ResultOf(x),
                           .upper = options.upper != transposed,
                           .unit_diagonal = options.unit_diagonal};
  VisitFloat(a.dtype(), [&]<typename T>() { Solve<T>(context, systems, 0, n, options.alpha); });
}

void Axpy(const GpuContext& context, double alpha, const Tensor& x, Tensor* y) {
  LaunchUpdate(context, alpha, x, y, /*add=*/true);
}

void Scal(const GpuContext& context, double alpha, Tensor* x) {
  LaunchUpdate(context, alpha, *x, x, /*add=*/false);
}

void DotOrAsum(const GpuContext& context, const Tensor& x, const Tensor* y, Tensor* sum) {
  Scratch scratch(context);
  VisitGpuFloat(x.dtype(), [&]<typename T>() {
    const T* weights = DataOrNull<T>(y);
    const Split<T> split(x.numel(), x.data<T>(), weights);
    const int64_t blocks = gpu::LimitBlocks(context, CeilDiv(split.steps(), kThreads));
    auto* parts = scratch.Take<Accumulator<T>>(blocks);
    gpu::Launch(context, PartsKernel<T>, blocks, kThreads, 0, split, x.data<T>(), weights, parts);
    gpu::Launch(context, TotalKernel<T>, 1, kThreads, 0, parts, blocks, sum->data<T>());
  });
}

}  // namespace scull::math::detail
