// A small k is a tournament: groups of lanes each keep the best k of a slice of a row, and the
// winners meet again until one slice is left. A large k is a radix sort.
#include <algorithm>
#include <bit>
#include <climits>

#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/lane_scores_gpu.h"
#include "paddle/fluid/operators/math/detail/top_k.h"
#include "paddle/fluid/platform/gpu/device_primitives.h"

namespace scull::math::detail {
namespace {

constexpr int kThreads = 128;
constexpr int kItems = 16;  // in the registers of one lane
// Each round then leaves at most a quarter of a row.
constexpr int kLargestTournament = kItems * gpu::kMinWarpSize / 4;

// One lane's share of a slice of `count` elements, which blockDim.x lanes read pack by pack.
template <typename T>
class LaneItems {
 public:
  using Score = gpu::Accumulator<T>;
  using Entry = Ranked<Score, int>;

  __device__ __forceinline__ LaneItems(const T* slice, int count) {
#pragma unroll
    for (int i = 0; i < kItems; i += kPack) {
      const gpu::Pack<T, kPack> pack = LoadUpTo<kPack>(slice + Column(i), count - Column(i));
#pragma unroll
      for (int j = 0; j < kPack; ++j) {
        items_.scores[i + j] = gpu::Widen(pack[j]);
        if (Column(i + j) < count) items_.left |= 1u << (i + j);
      }
    }
  }

  // Removes the best one that is left. After the last come entries that rank below all others.
  __device__ __forceinline__ Entry Pop() {
    if (items_.left == 0) return {-gpu::Infinity<Score>(), INT_MAX};
    const auto [score, best] = items_.Pop();
    return {score, Column(best)};
  }

 private:
  static constexpr int kPack = gpu::kPackSize<T>;

  __device__ static int Column(int item) {
    return static_cast<int>(item / kPack * blockDim.x + threadIdx.x) * kPack + item % kPack;
  }

  LaneScores<Score, kItems> items_;
};

// Winners lie slice after slice and best first, so equal ones stay in the order of their columns.
// `columns` is null in the first round, and else says where each element of x came from.
template <typename T>
__global__ void __launch_bounds__(kThreads)
    PlayRound(Matrix<const T> x, const int64_t* columns, int64_t slices, int k, Matrix<T> winners,
              int64_t* winner_columns) {
  const int lanes = static_cast<int>(blockDim.x);
  const int64_t groups = blockDim.y;
  for (int64_t i = blockIdx.x * groups + threadIdx.y; i < x.rows * slices;
       i += gridDim.x * groups) {
    const int64_t row = i / slices;
    const int64_t slice = i - row * slices;
    const int64_t first = slice * lanes * kItems;
    const int count = static_cast<int>(gpu::Min()(x.columns - first, int64_t{lanes} * kItems));
    LaneItems<T> items(x[row] + first, count);
    auto mine = items.Pop();
    for (int place = 0; place < k && place < count; ++place) {
      if (gpu::WarpReduce(mine, HigherRank(), lanes).column != mine.column) continue;
      const int64_t to = row * winners.columns + slice * k + place;
      const int64_t column = first + mine.column;
      winners.data[to] = gpu::Narrow<T>(mine.score);
      winner_columns[to] = columns != nullptr ? columns[row * x.columns + column] : column;
      mine = items.Pop();
    }
  }
}

template <typename T>
void ByTournament(const GpuContext& context, Matrix<const T> x, Matrix<T> values,
                  int64_t* indices) {
  const int64_t k = values.columns;
  Scratch scratch(context);
  for (const int64_t* columns = nullptr; columns != indices;) {
    const auto wanted = std::bit_ceil(static_cast<uint64_t>(CeilDiv(x.columns, kItems)));
    const int64_t lanes = std::min<int64_t>(static_cast<int64_t>(wanted), context.warp_size());
    const int64_t slices = CeilDiv(x.columns, lanes * kItems);
    Matrix<T> winners = values;
    int64_t* winner_columns = indices;
    if (slices > 1) {
      const int64_t width =
          (slices - 1) * k + std::min(k, x.columns - (slices - 1) * lanes * kItems);
      winners = {scratch.Take<T>(x.rows * width), x.rows, width, width};
      winner_columns = scratch.Take<int64_t>(x.rows * width);
    }
    gpu::Launch(context, PlayRound<T>,
                gpu::LimitBlocks(context, CeilDiv(x.rows * slices * lanes, kThreads)),
                {lanes, kThreads / lanes}, 0, x, columns, slices, static_cast<int>(k), winners,
                winner_columns);
    x = winners;
    columns = winner_columns;
  }
}

// Keys rise as ranks fall. Those of floats lie in [0, 2^32).
template <typename Score>
__device__ int64_t SortKey(Score score) {
  using Bits = std::conditional_t<sizeof(Score) == 4, int32_t, int64_t>;
  constexpr Bits kMagnitude = std::numeric_limits<Bits>::max();
  Bits bits = 0;
  __builtin_memcpy(&bits, &score, sizeof(bits));
  const int64_t key = gpu::IsNan(score) ? -kMagnitude : bits < 0 ? bits & kMagnitude : -bits;
  return sizeof(Score) == 4 ? key + kMagnitude : key;
}

template <typename T>
__global__ void ListElements(Matrix<const T> x, int64_t* keys, int64_t* elements) {
  for (int64_t i : gpu::GridStride(x.rows * x.columns)) {
    keys[i] = SortKey(gpu::Widen(x[i / x.columns][i % x.columns]));
    elements[i] = i;
  }
}

__global__ void ListRows(const int64_t* elements, int64_t count, int64_t width, int64_t* rows) {
  for (int64_t i : gpu::GridStride(count)) rows[i] = elements[i] / width;
}

template <typename T>
__global__ void TakeFirst(Matrix<const T> x, const int64_t* elements, Matrix<T> values,
                          int64_t* indices) {
  for (int64_t i : gpu::GridStride(values.rows * values.columns)) {
    const int64_t row = i / values.columns;
    const int64_t column = elements[row * x.columns + i % values.columns] - row * x.columns;
    values.data[i] = x[row][column];
    indices[i] = column;
  }
}

// Two stable sorts of all elements: by rank, and then by row.
template <typename T>
void BySorting(const GpuContext& context, Matrix<const T> x, Matrix<T> values, int64_t* indices) {
  const int64_t count = x.rows * x.columns;
  Scratch scratch(context);
  int64_t* const keys = scratch.Take<int64_t>(count);
  int64_t* const sorted_keys = scratch.Take<int64_t>(count);
  int64_t* elements = scratch.Take<int64_t>(count);
  int64_t* spare = scratch.Take<int64_t>(count);
  const auto sort = [&](int key_bits) {
    gpu::SortPairs(context, scratch, keys, elements, count, sorted_keys, spare, key_bits);
    std::swap(elements, spare);
  };
  gpu::LaunchElementwise(context, ListElements<T>, count, x, keys, elements);
  sort(CHAR_BIT * sizeof(gpu::Accumulator<T>));
  if (x.rows > 1) {
    gpu::LaunchElementwise(context, ListRows, count, elements, count, x.columns, keys);
    sort(static_cast<int>(std::bit_width(static_cast<uint64_t>(x.rows - 1))));
  }
  gpu::LaunchElementwise(context, TakeFirst<T>, values.rows * values.columns, x, elements, values,
                         indices);
}

template <typename T>
__global__ void Scatter(const int64_t* indices, Matrix<const T> values, Matrix<T> out,
                        gpu::FaultSink faults) {
  for (int64_t i : gpu::GridStride(values.rows * values.columns)) {
    const int64_t row = i / values.columns;
    if (indices[i] >= 0 && indices[i] < out.columns) {
      out[row][indices[i]] = values.data[i];
    } else {
      faults.Report(indices[i], row, out.columns);
    }
  }
}

}  // namespace

void TopK(const GpuContext& context, const Tensor& x, Tensor* values, Tensor* indices) {
  VisitGpuFloat(x.dtype(), [&]<typename T>() {
    const auto method = values->columns() <= kLargestTournament ? ByTournament<T> : BySorting<T>;
    method(context, x.matrix<T>(), values->matrix<T>(), indices->data<int64_t>());
  });
}

void ScatterColumns(const GpuContext& context, const Tensor& indices, const Tensor& values,
                    Tensor* out) {
  VisitGpuFloat(values.dtype(), [&]<typename T>() {
    gpu::LaunchElementwise(context, Scatter<T>, values.numel(), indices.data<int64_t>(),
                           values.matrix<T>(), out->matrix<T>(), context.Faults(kBadColumnMessage));
  });
}

}  // namespace scull::math::detail
