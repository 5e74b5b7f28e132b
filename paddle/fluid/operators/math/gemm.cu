// Our own matrix product, for where the vendor's cannot be had. Transposition is a matter of
// strides and of which way adjacent threads run, so it needs no instantiations of its own.
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/gpu_product.h"
#include "paddle/fluid/platform/gpu/device.h"

namespace scull::math::detail {
namespace {

using gpu::Accumulator;

template <typename T>
__device__ __forceinline__ void Store(const StridedProduct& p, int64_t item, int64_t row,
                                      int64_t column, Accumulator<T> sum) {
  if (row >= p.m || column >= p.n) return;
  const auto beta = static_cast<Accumulator<T>>(p.beta);
  T* c = p.c.At<T>(item, row, column);
  sum *= static_cast<Accumulator<T>>(p.alpha);
  *c = gpu::Narrow<T>(beta != 0 ? sum + beta * gpu::Widen(*c) : sum);
}

template <typename T>
__global__ void ScaleKernel(StridedProduct p) {
  for (int64_t i : gpu::GridStride(p.batch * p.m * p.n)) {
    Store<T>(p, i / p.n / p.m, i / p.n % p.m, i % p.n, 0);
  }
}

// The results, cut into tiles of kRows x kColumns.
template <int kRows, int kColumns>
struct Tiles {
  struct Corner {
    int64_t item, row, column;
  };

  SCULL_HOST_DEVICE explicit Tiles(const StridedProduct& p)
      : down(CeilDiv(p.m, kRows)), across(CeilDiv(p.n, kColumns)), count(p.batch * down * across) {}

  __device__ Corner operator[](int64_t index) const {
    return {index / down / across, index % down * kRows, index / down % across * kColumns};
  }

  int64_t down, across, count;
};

constexpr int kSide = 16;  // a tile's threads form a square
constexpr int kTileThreads = kSide * kSide;
constexpr int kRun = 4;  // adjacent values that a thread reads from shared memory at once

// kLines rows of a factor by kDepth terms, on their way from global to shared memory.
template <typename T, int kLines>
class Panel {
 public:
  static constexpr int kLoads = 4;
  static constexpr int kDepth = kLoads * kTileThreads / kLines;
  // The extra run keeps a column of stores out of a single bank.
  using Shared = gpu::Pack<Accumulator<T>, kRun>[kDepth][kLines / kRun + 1];

  // Adjacent threads load adjacent addresses.
  __device__ Panel(const Factor& factor, int64_t item, int64_t first_line, int64_t lines)
      : line_(factor.transposed ? threadIdx.x % kLines : threadIdx.x / kDepth),
        term_(factor.transposed ? threadIdx.x / kLines : threadIdx.x % kDepth),
        line_step_(factor.transposed ? 0 : kTileThreads / kDepth),
        term_step_(factor.transposed ? kTileThreads / kLines : 0),
        lines_(AtMost(lines - first_line, kLines)),
        next_(factor.At<const T>(item, first_line + line_, term_)),
        load_step_(line_step_ * factor.row_step() + term_step_ * factor.column_step()),
        panel_step_(kDepth * factor.column_step()) {}

  // Reads the next terms into registers. What lies outside the factor is 0.
  __device__ void Load(int64_t terms_left) {
    const int terms = AtMost(terms_left, kDepth);
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      const bool inside = line_ + i * line_step_ < lines_ && term_ + i * term_step_ < terms;
      values_[i] = inside ? gpu::Widen(next_[i * load_step_]) : 0;
    }
    next_ += panel_step_;
  }

  __device__ void Publish(Shared& shared) const {
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      const unsigned line = line_ + i * line_step_;
      shared[term_ + i * term_step_][line / kRun][line % kRun] = values_[i];
    }
  }

 private:
  __device__ static int AtMost(int64_t value, int limit) {
    return value < limit ? static_cast<int>(value) : limit;
  }

  int line_, term_, line_step_, term_step_, lines_;
  const T* next_;
  int64_t load_step_, panel_step_;
  Accumulator<T> values_[kLoads];
};

// A block computes a square tile, and each thread kRuns x kRuns patches of kRun x kRun results. The
// next panels are loaded while the current ones are multiplied.
template <typename T, int kRuns>
__global__ void __launch_bounds__(kTileThreads) TileKernel(StridedProduct p) {
  constexpr int kOwn = kRuns * kRun;
  constexpr int kLines = kSide * kOwn;
  using Loader = Panel<T, kLines>;
  __shared__ typename Loader::Shared left[2], right[2];
  const int y = threadIdx.x / kSide;
  const int x = threadIdx.x % kSide;
  const Tiles<kLines, kLines> tiles(p);
  for (int64_t tile = blockIdx.x; tile < tiles.count; tile += gridDim.x) {
    const auto corner = tiles[tile];
    Loader a(p.a, corner.item, corner.row, p.m);
    Loader b(p.b.Transposed(), corner.item, corner.column, p.n);
    a.Load(p.k);
    b.Load(p.k);
    Accumulator<T> sums[kOwn][kOwn] = {};
    int buffer = 0;
    for (int64_t terms_left = p.k; terms_left > 0; buffer ^= 1) {
      a.Publish(left[buffer]);
      b.Publish(right[buffer]);
      __syncthreads();
      terms_left -= Loader::kDepth;
      a.Load(terms_left);
      b.Load(terms_left);
#pragma unroll
      for (int term = 0; term < Loader::kDepth; ++term) {
        gpu::Pack<Accumulator<T>, kRun> rows[kRuns], columns[kRuns];
#pragma unroll
        for (int run = 0; run < kRuns; ++run) {
          rows[run] = left[buffer][term][run * kSide + y];
          columns[run] = right[buffer][term][run * kSide + x];
        }
#pragma unroll
        for (int i = 0; i < kOwn; ++i) {
#pragma unroll
          for (int j = 0; j < kOwn; ++j) {
            sums[i][j] += rows[i / kRun][i % kRun] * columns[j / kRun][j % kRun];
          }
        }
      }
    }
#pragma unroll
    for (int i = 0; i < kOwn; ++i) {
#pragma unroll
      for (int j = 0; j < kOwn; ++j) {
        Store<T>(p, corner.item, corner.row + (i / kRun * kSide + y) * kRun + i % kRun,
                 corner.column + (j / kRun * kSide + x) * kRun + j % kRun, sums[i][j]);
      }
    }
    __syncthreads();
  }
}

constexpr int kFlatRows = 4;
constexpr int kFlatColumns = 16;
constexpr int kFlatSlices = 32;
constexpr int kFlatThreads = kFlatColumns * kFlatSlices;
constexpr int kMostFlatRows = 16;

// With few rows the time goes to reading b, so a block takes few columns and shares out the terms.
template <typename T>
__global__ void __launch_bounds__(kFlatThreads) FlatKernel(StridedProduct p) {
  __shared__ Accumulator<T> parts[kFlatSlices][kFlatRows * kFlatColumns + 1];
  const int column = p.b.transposed ? threadIdx.x / kFlatSlices : threadIdx.x % kFlatColumns;
  const int slice = p.b.transposed ? threadIdx.x % kFlatSlices : threadIdx.x / kFlatColumns;
  const Tiles<kFlatRows, kFlatColumns> tiles(p);
  for (int64_t tile = blockIdx.x; tile < tiles.count; tile += gridDim.x) {
    const auto corner = tiles[tile];
    Accumulator<T> sums[kFlatRows] = {};
    const int64_t terms = corner.column + column < p.n ? p.k : 0;
#pragma unroll 4
    for (int64_t term = slice; term < terms; term += kFlatSlices) {
      const auto weight = gpu::Widen(*p.b.At<const T>(corner.item, term, corner.column + column));
#pragma unroll
      for (int row = 0; row < kFlatRows; ++row) {
        if (corner.row + row >= p.m) continue;
        sums[row] += gpu::Widen(*p.a.At<const T>(corner.item, corner.row + row, term)) * weight;
      }
    }
#pragma unroll
    for (int row = 0; row < kFlatRows; ++row) parts[slice][row * kFlatColumns + column] = sums[row];
    __syncthreads();
    if (threadIdx.x < kFlatRows * kFlatColumns) {
      Accumulator<T> sum = 0;
      for (int i = 0; i < kFlatSlices; ++i) sum += parts[i][threadIdx.x];
      Store<T>(p, corner.item, corner.row + threadIdx.x / kFlatColumns,
               corner.column + threadIdx.x % kFlatColumns, sum);
    }
    __syncthreads();
  }
}

template <typename T>
void LaunchProduct(const GpuContext& context, StridedProduct p) {
  const auto launch = [&](void (*kernel)(StridedProduct), int64_t tiles, int threads) {
    gpu::Launch(context, kernel, gpu::LimitBlocks(context, tiles), threads, 0, p);
  };
  if (p.only_scales()) {
    p.alpha = 0;
    return gpu::LaunchElementwise(context, ScaleKernel<T>, p.batch * p.m * p.n, p);
  }
  if (p.n <= kMostFlatRows && p.n < p.m) p = p.Transposed();
  if (p.m <= kMostFlatRows) {
    return launch(FlatKernel<T>, Tiles<kFlatRows, kFlatColumns>(p).count, kFlatThreads);
  }
  constexpr int kSmall = kSide * kRun;
  // Large tiles read shared memory half as often. In float64 they would take too many registers.
  if constexpr (sizeof(T) < sizeof(double)) {
    const int64_t large = Tiles<2 * kSmall, 2 * kSmall>(p).count;
    if (p.m > kSmall && p.n > kSmall && large >= context.multiprocessors()) {
      return launch(TileKernel<T, 2>, large, kTileThreads);
    }
  }
  launch(TileKernel<T, 1>, Tiles<kSmall, kSmall>(p).count, kTileThreads);
}

}  // namespace

void MultiplyWithKernels(const GpuContext& context, const StridedProduct& product) {
  VisitGpuFloat(product.dtype, [&]<typename T>() { LaunchProduct<T>(context, product); });
}

}  // namespace scull::math::detail
