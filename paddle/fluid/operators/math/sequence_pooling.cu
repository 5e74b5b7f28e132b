#include "paddle/fluid/operators/math/detail/embedding.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/detail/sequence_pooling_gpu.h"

namespace scull::math::detail {
namespace {

// `job.x` is the table if rows are picked.
template <typename T>
void Pool(const GpuContext& context, PoolJob<T> job) {
  constexpr int kSize = gpu::kPackSize<T>;
  const bool packed = RowsArePacks<kSize>(job.x, job.out);
  const int64_t packs = job.out.columns / (packed ? kSize : 1);
  const auto kernel = IsExtreme(job.pooling.type)
                          ? (packed ? PoolLevel<T, kSize, true> : PoolLevel<T, 1, true>)
                          : (packed ? PoolLevel<T, kSize, false> : PoolLevel<T, 1, false>);

  const int64_t rows = job.pooling.offsets.rows;
  const int64_t longest = job.pooling.takes_one_row() ? 1 : job.pooling.longest;
  PieceLevel top;
  while (longest > top.span * kFanIn) top = top.Next(rows);
  const int64_t slots = top.Next(rows).first_slot;
  Scratch scratch(context);
  job.pieces = TakeMatrix<gpu::Accumulator<T>>(scratch, slots, job.out.columns);
  if (job.index.data != nullptr) {
    job.piece_index = TakeMatrix<int32_t>(scratch, slots, job.out.columns);
  }

  for (PieceLevel from; from.span < top.span; from = from.Next(rows)) {
    gpu::LaunchElementwise(context, kernel, from.Next(rows).slots(rows) * packs, job, from, false);
  }
  gpu::LaunchElementwise(context, kernel, job.out.rows * packs, job, top, true);
}

template <typename T>
PoolJob<T> JobOf(const Pooling& pooling, Tensor* out, Tensor* index) {
  PoolJob<T> job{};
  job.pooling = pooling;
  job.out = StepRows<T>(*out);
  job.index = StepRowsOrNone<int32_t>(index);
  return job;
}

// Checks one column of ids, and notes where each one's row is.
template <typename Table, typename Id, typename Row>
__global__ void PickRows(Table table, Matrix<const Id> ids, int64_t column, int64_t padding_idx,
                         Row* picked, gpu::FaultSink faults) {
  for (const int64_t i : gpu::GridStride(ids.rows)) {
    const int64_t id = ids[i][column];
    const bool padding = IsPadding(id, padding_idx);
    const bool inside = id >= 0 && id < table.rows;
    if (!padding && !inside) faults.Report(id, i * ids.columns + column, table.rows);
    picked[i] = inside && !padding ? table[id] : Row();
  }
}

// Pools each column of ids in turn. `all` reads the rows that are noted in `picked`.
template <typename T, typename Table, typename Row>
void PickAndPool(const GpuContext& context, const PoolJob<T>& all, int64_t padding_idx,
                 const Table& table, int64_t width, const Tensor& ids, Row* picked) {
  for (int64_t column = 0; column < ids.shape().Product(1, ids.rank()); ++column) {
    VisitType<int32_t, int64_t>(ids.dtype(), [&]<typename Id>() {
      gpu::LaunchElementwise(context, PickRows<Table, Id, Row>, ids.dim(0), table,
                             StepRows<Id>(ids), column, padding_idx, picked,
                             context.Faults(kBadIdMessage));
    });
    PoolJob<T> job = all;
    job.out = all.out.Columns(column * width, width);
    job.index = ColumnsOrNone(all.index, column * width, width);
    Pool(context, job);
  }
}

template <typename T>
struct UnpoolJob {
  Pooling pooling;
  Matrix<const int32_t> index;  // these three are the Winners
  Matrix<const T> x;
  Matrix<const T> out;
  Matrix<const T> dout;
  Matrix<T> dx;
};

template <typename T, int N>
__global__ void __launch_bounds__(gpu::kElementwiseThreads) Unpool(UnpoolJob<T> job) {
  using A = gpu::Accumulator<T>;
  const Pooling& pooling = job.pooling;
  const auto write = [&](int64_t sequence, int64_t begin, int64_t end, int64_t pack) {
    const int64_t column = pack * N;
    const A divisor = pooling.Divisor<A>(pooling.offsets.Length(sequence));
    gpu::Pack<T, N> share = gpu::LoadPack<N>(job.dout[sequence] + column);
    // Where one row takes a column's gradient, that row.
    const bool to_one_row = pooling.takes_one_row() || job.index.data != nullptr;
    int64_t targets[N];
#pragma unroll
    for (int i = 0; i < N; ++i) {
      share[i] = gpu::Narrow<T>(gpu::Widen(share[i]) / divisor);
      targets[i] =
          job.index.data != nullptr ? job.index[sequence][column + i] : pooling.OneRow(sequence);
    }
    const bool to_ties = job.x.data != nullptr;
    gpu::Pack<T, N> extremes = {};
    if (to_ties) extremes = gpu::LoadPack<N>(job.out[sequence] + column);

    for (int64_t row = begin; row < end; ++row) {
      gpu::Pack<T, N> values = {};
      if (to_ties) values = gpu::LoadPack<N>(job.x[row] + column);
#pragma unroll
      for (int i = 0; i < N; ++i) {
        // For a sum both sides of the comparison are 0, so that every row wins.
        const A value = gpu::Widen(values[i]);
        const bool wins =
            to_one_row ? row == targets[i] : value == gpu::Widen(extremes[i]) || gpu::IsNan(value);
        values[i] = wins ? share[i] : gpu::Narrow<T>(0);
      }
      gpu::StorePack(job.dx[row] + column, values);
    }
  };
  ForEachRunAndPack(pooling.offsets, job.dx.columns / N, write);
}

}  // namespace

void PoolSequences(const GpuContext& context, const Pooling& pooling, const Tensor& x, Tensor* out,
                   Tensor* index) {
  VisitGpuFloat(x.dtype(), [&]<typename T>() {
    PoolJob<T> job = JobOf<T>(pooling, out, index);
    job.x = StepRows<T>(x);
    Pool(context, job);
  });
}

void LookUpAndPool(const GpuContext& context, const Pooling& pooling, int64_t padding_idx,
                   const Tensor& table, const Tensor& ids, Tensor* out, Tensor* index) {
  VisitGpuFloat(table.dtype(), [&]<typename T>() {
    Scratch scratch(context);
    const T** const picked = scratch.Take<const T*>(ids.dim(0));
    PoolJob<T> job = JobOf<T>(pooling, out, index);
    job.x = table.matrix<T>();
    job.picked = picked;
    PickAndPool(context, job, padding_idx, job.x, table.columns(), ids, picked);
  });
}

void LookUpAndPool(const GpuContext& context, const Pooling& pooling, int64_t padding_idx,
                   const ScaledTable& table, const Tensor& ids, Tensor* out, Tensor* index) {
  Scratch scratch(context);
  ScaledRow* const picked = scratch.Take<ScaledRow>(ids.dim(0));
  PoolJob<float> job = JobOf<float>(pooling, out, index);
  job.scaled = picked;
  PickAndPool(context, job, padding_idx, table, table.values.columns, ids, picked);
}

void UnpoolSequences(const GpuContext& context, const Pooling& pooling, const Winners& winners,
                     const Tensor& dout, Tensor* dx) {
  VisitGpuFloat(dout.dtype(), [&]<typename T>() {
    UnpoolJob<T> job{};
    job.pooling = pooling;
    job.index = StepRowsOrNone<int32_t>(winners.index);
    job.x = StepRowsOrNone<T>(winners.x);
    job.out = StepRowsOrNone<T>(winners.out);
    job.dout = StepRows<T>(dout);
    job.dx = StepRows<T>(*dx);
    constexpr int kSize = gpu::kPackSize<T>;
    const bool packed = RowsArePacks<kSize>(job.x, job.out, job.dout, job.dx);
    gpu::LaunchElementwise(context, packed ? Unpool<T, kSize> : Unpool<T, 1>,
                           RunThreads(pooling.offsets, job.dx.columns / (packed ? kSize : 1)), job);
  });
}

}  // namespace scull::math::detail
