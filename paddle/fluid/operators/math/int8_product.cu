#include <algorithm>

#include "paddle/fluid/operators/math/detail/activation_gpu.h"
#include "paddle/fluid/operators/math/detail/int8_words_gpu.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/detail/row_launch.h"

namespace scull::math::detail::int8 {
namespace {

// As many as int32 can sum. Deeper products are added up in y, in parts of this size.
constexpr int64_t kMostWords = 32768;
static_assert(kMostWords * kWordLevels * 127 * 128 <= INT32_MAX);

__global__ void PackColumns(Matrix<const int8_t> values, const float* scales,
                            Matrix<float> packed) {
  for (const int64_t at : gpu::GridStride(packed.rows * packed.columns)) {
    const int64_t row = at / packed.columns, column = at % packed.columns;
    const bool padding = column >= values.columns;
    if (row == packed.rows - 1) {
      packed[row][column] = padding ? 0 : scales[column];
      continue;
    }
    int32_t word = 0;
    for (int i = 0; i < kWordLevels; ++i) {
      const int64_t k = row * kWordLevels + i;
      if (!padding && k < values.rows) word = WithLevel(word, i, values[k][column]);
    }
    reinterpret_cast<int32_t*>(packed[row])[column] = word;
  }
}

__global__ void __launch_bounds__(kMostThreadsInRow)
    RoundRows(Matrix<const float> x, Matrix<int32_t> words, float* scales) {
  const int thread = static_cast<int>(threadIdx.x), threads = static_cast<int>(blockDim.x);
  for (int64_t row = FirstRow(); row < x.rows; row += RowStep()) {
    const RowRounding rounding(
        BlockRowReduce(PeakOfWords(x[row], x.columns, thread, threads), 0.0F, gpu::Max()));
    for (int64_t word = thread; word < words.columns; word += threads)
      words[row][word] = rounding.Word(FloatsOfWord(x[row], x.columns, word));
    if (thread == 0) scales[row] = rounding.scale();
  }
}

struct Product {
  // Turns sums into every `step`th element of a column of y, from `first_row` to before `end_row`.
  // `sum_of(row)` gives them.
  template <typename SumOf>
  __device__ void Finish(int64_t column, int64_t first_row, int64_t end_row, int step,
                         const SumOf& sum_of) const {
    if (column >= y.columns) return;
    const float scale = column_scales[column];
    const float offset = bias != nullptr ? bias[column] : 0;
    for (int64_t row = first_row; row < gpu::Min()(end_row, y.rows); row += step) {
      float& out = y[row][column];
      const float term = static_cast<float>(sum_of(row)) * (row_scales[row] * scale);
      out = Activate(activation, term + (accumulate ? out : offset));
    }
  }

  Matrix<const int32_t> x;
  Matrix<const int32_t> weight;
  const float* row_scales;
  const float* column_scales;
  const float* bias;
  Matrix<float> y;
  Activation activation;
  bool accumulate;  // onto y instead of the bias
};

// Zeros outside the matrix.
__device__ __forceinline__ Words WordsAt(const Matrix<const int32_t>& matrix, int64_t row,
                                         int64_t column) {
  if (row >= matrix.rows || column >= matrix.columns) return {};
  return gpu::LoadPack<kPackWords>(matrix[row] + column);
}

// Adds a pack of words of each of kRows rows times those words of a pack of columns.
template <int kRows, typename RowWords, typename ColumnWords>
__device__ __forceinline__ void AddPack(const RowWords& of_row, const ColumnWords& of_columns,
                                        Words (&sums)[kRows]) {
  Words columns[kPackWords];
#pragma unroll
  for (int k = 0; k < kPackWords; ++k) columns[k] = of_columns(k);
#pragma unroll
  for (int i = 0; i < kRows; ++i) {
    const Words row = of_row(i);
#pragma unroll
    for (int k = 0; k < kPackWords; ++k) AddProducts(row[k], columns[k], sums[i]);
  }
}

// For few rows, where the time goes to reading the weights. A block takes a strip of them one cache
// line wide, and its threads share out the depth.
namespace strip {

constexpr int kRows = 4;
constexpr int kColumns = 32;
constexpr int kThreads = 256;
constexpr int kPacks = kColumns / kPackWords;
constexpr int kSlices = kThreads / kPacks;

__global__ void __launch_bounds__(kThreads) Kernel(Product p, int64_t across, int64_t count) {
  __shared__ Words shared[kSlices][kRows][kPacks];
  const int thread = static_cast<int>(threadIdx.x);
  const int pack = thread % kPacks, slice = thread / kPacks;
  for (int64_t tile = blockIdx.x; tile < count; tile += gridDim.x) {
    const int64_t top = tile / across * kRows, left = tile % across * kColumns;
    Words sums[kRows] = {};
    for (int word = slice * kPackWords; word < p.x.columns; word += kSlices * kPackWords) {
      AddPack([&](int i) { return WordsAt(p.x, top + i, word); },
              [&](int k) { return WordsAt(p.weight, word + k, left + pack * kPackWords); }, sums);
    }
#pragma unroll
    for (int i = 0; i < kRows; ++i) shared[slice][i][pack] = sums[i];
    __syncthreads();
    const int column = thread % kColumns;
    p.Finish(left + column, top + thread / kColumns, top + kRows, kRows, [&](int64_t row) {
      int32_t sum = 0;
      for (int i = 0; i < kSlices; ++i)
        sum += shared[i][row - top][column / kPackWords][column % kPackWords];
      return sum;
    });
    __syncthreads();
  }
}

}  // namespace strip

// For many rows. A block takes a square of y, and a thread a pack of columns in kThreadRows rows.
// The next step's operands are on their way to registers while this step's are multiplied.
namespace square {

constexpr int kSide = 64;
constexpr int kThreads = 128;
constexpr int kStepWords = 16;
constexpr int kPacks = kSide / kPackWords;
constexpr int kStepPacks = kStepWords / kPackWords;
constexpr int kRowStep = kThreads / kPacks;
constexpr int kThreadRows = kSide / kRowStep;
constexpr int kLoads = kSide * kStepPacks / kThreads;

__global__ void __launch_bounds__(kThreads) Kernel(Product p, int64_t across, int64_t count) {
  // Holds a step's operands, and at the end the sums, so that y is written in whole lines.
  __shared__ Words shared[kSide * kPacks];
  Words* const x = shared;                            // [kSide][kStepPacks]
  Words* const weight = shared + kSide * kStepPacks;  // [kStepWords][kPacks]
  const int thread = static_cast<int>(threadIdx.x);
  const int pack = thread % kPacks, first_row = thread / kPacks;
  for (int64_t tile = blockIdx.x; tile < count; tile += gridDim.x) {
    const int64_t top = tile / across * kSide, left = tile % across * kSide;
    Words next_x[kLoads], next_weight[kLoads];
    const auto fetch = [&](int word) {
#pragma unroll
      for (int i = 0; i < kLoads; ++i) {
        const int at = thread + i * kThreads;
        next_x[i] = WordsAt(p.x, top + at / kStepPacks, word + at % kStepPacks * kPackWords);
        next_weight[i] = WordsAt(p.weight, word + at / kPacks, left + pack * kPackWords);
      }
    };

    Words sums[kThreadRows] = {};
    fetch(0);
    for (int word = 0; word < p.x.columns; word += kStepWords) {
#pragma unroll
      for (int i = 0; i < kLoads; ++i) {
        x[thread + i * kThreads] = next_x[i];
        weight[thread + i * kThreads] = next_weight[i];
      }
      __syncthreads();
      fetch(word + kStepWords);
#pragma unroll
      for (int step = 0; step < kStepPacks; ++step) {
        AddPack([&](int i) { return x[(first_row + i * kRowStep) * kStepPacks + step]; },
                [&](int k) { return weight[(step * kPackWords + k) * kPacks + pack]; }, sums);
      }
      __syncthreads();
    }

#pragma unroll
    for (int i = 0; i < kThreadRows; ++i) shared[thread + i * kThreads] = sums[i];
    __syncthreads();
    const int column = thread % kSide;
    p.Finish(left + column, top + thread / kSide, top + kSide, kThreads / kSide, [&](int64_t row) {
      return shared[(row - top) * kPacks + column / kPackWords][column % kPackWords];
    });
    __syncthreads();
  }
}

}  // namespace square

// Strips also serve where squares would leave most of the device idle. Both give the same bits.
void Launch(const GpuContext& context, const Product& p) {
  const auto launch = [&](auto kernel, int64_t rows, int64_t columns, int threads) {
    const int64_t across = CeilDiv(p.y.columns, columns), count = CeilDiv(p.y.rows, rows) * across;
    gpu::Launch(context, kernel, gpu::LimitBlocks(context, count), threads, 0, p, across, count);
  };
  constexpr int64_t kSide = square::kSide;
  const int64_t squares = CeilDiv(p.y.rows, kSide) * CeilDiv(p.y.columns, kSide);
  if (p.y.rows <= kSide / 4 || 4 * squares < context.multiprocessors())
    return launch(strip::Kernel, strip::kRows, strip::kColumns, strip::kThreads);
  launch(square::Kernel, kSide, kSide, square::kThreads);
}

}  // namespace

void PackWords(const GpuContext& context, Matrix<const int8_t> values, const float* scales,
               Matrix<float> packed) {
  gpu::LaunchElementwise(context, PackColumns, packed.rows * packed.columns, values, scales,
                         packed);
}

void Multiply(const GpuContext& context, Matrix<const float> x, Matrix<const float> packed,
              Matrix<float> y, const float* bias, Activation activation) {
  if (y.rows == 0 || y.columns == 0) return;
  Scratch scratch(context);
  const int64_t words = WordsOf(x.columns);
  const Matrix<int32_t> rows = TakeMatrix<int32_t>(scratch, x.rows, words);
  float* const row_scales = scratch.Take<float>(x.rows);
  LaunchOverRows(context, RoundRows, x.rows, words / kPackWords, x, rows, row_scales);

  const Matrix<const int32_t> weight = {reinterpret_cast<const int32_t*>(packed.data), words,
                                        packed.columns, packed.stride};
  for (int64_t first = 0; first == 0 || first < words; first += kMostWords) {
    const int64_t count = std::min(kMostWords, words - first);
    Launch(context,
           {rows.Columns(first, count), weight.Rows(first, count), row_scales, packed[words], bias,
            y, first + count == words ? activation : Activation::kIdentity, first > 0});
  }
}

}  // namespace scull::math::detail::int8
