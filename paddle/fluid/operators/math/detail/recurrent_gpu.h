// Internal: what recurrent cells share on a GPU.
//
// Sequences are independent, so a block can walk one from start to end with no launch or grid-wide
// wait on the way, and with the weights in shared memory if they fit. That wins until the weights
// are so large that sharing each read among sequences matters more; then each step is a GEMM.
//
// T is what memory holds, and Wide<T> what is computed in. A walk's state stays wide; between GEMMs
// only an LSTM's cell does.
#pragma once

#include <algorithm>
#include <span>
#include <type_traits>

#include "paddle/fluid/operators/math/detail/activation_gpu.h"
#include "paddle/fluid/operators/math/detail/batch_schedule.h"
#include "paddle/fluid/operators/math/detail/int8_words_gpu.h"
#include "paddle/fluid/operators/math/detail/matmul.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/detail/packed_weight.h"

namespace scull::math::detail {

template <typename T>
using Wide = gpu::Accumulator<T>;

// A PackedWeight's matrix, which is empty if that is undefined.
template <typename T>
struct CellWeight : Matrix<const T> {
  static CellWeight Of(const PackedWeight& weight) {
    if (!weight.defined()) return {};
    return {weight.matrix<T>(), weight.depth(), weight.quantized()};
  }

  int64_t elements() const { return this->rows * this->columns; }

  // y = x times this.
  void Multiply(const GpuContext& context, Matrix<const T> x, Matrix<T> y) const {
    if constexpr (std::is_same_v<T, float>) {
      if (quantized) return int8::Multiply(context, x, *this, y);
    }
    Matmul<T>(context, x, *this, y);
  }

  int64_t depth = 0;
  bool quantized = false;
};

// A walking block has a thread for each unit.
inline constexpr int kWalkThreads = 512;

// What a walking block needs. Its shared memory has `working` wide elements, and then the weights
// if they fit.
struct WalkSize {
  int64_t units;
  int64_t working;
  int64_t weights;
  int launches_per_step;  // of the other way
};

// The sequences, which the blocks take in turn, longest first.
struct WalkBatch {
  const int64_t* offsets;
  const int64_t* order;
  int64_t sequences;
  int64_t staged_at;  // where shared memory holds the weights; 0 if it does not
};

// Launches `kernel`, with a row of blocks for each cell, unless the other way would be faster. That
// is judged by a rough count of cycles: a multiprocessor reads about 64 bytes of cached weights in
// one, and a launch takes some 6000.
template <typename T, typename Cell>
bool WalkIfFaster(const GpuContext& context, void (*kernel)(const Cell*, WalkBatch),
                  std::span<Cell> cells, const Lod& lod, const WalkSize& size, Scratch& scratch) {
  constexpr int64_t kBytes = sizeof(T);
  const Offsets offsets = lod[0];
  const std::span<const int64_t> order = SortByLength(offsets, scratch);
  if (order.empty()) return true;
  const int64_t longest = offsets[order[0] + 1] - offsets[order[0]];
  const int64_t steps_per_block = std::max(longest, offsets.back() / context.multiprocessors());
  if (size.units > kWalkThreads ||
      steps_per_block * (size.weights * kBytes / 64) > longest * size.launches_per_step * 6000) {
    return false;
  }
  const int64_t working_bytes = size.working * int64_t{sizeof(Wide<T>)};
  const bool staged = working_bytes + size.weights * kBytes <= context.max_shared_bytes();
  const int64_t blocks = std::min<int64_t>(std::ssize(order), 2 * context.multiprocessors());
  gpu::Launch(context, kernel, {blocks, std::ssize(cells)}, kWalkThreads,
              working_bytes + (staged ? size.weights * kBytes : 0), scratch.Upload(cells),
              {lod.OnDevice(0, context, scratch), scratch.Upload(order), std::ssize(order),
               staged ? size.working : 0});
  return true;
}

// An element of an optional matrix, such as an initial state.
template <typename T>
__device__ Wide<T> ValueOrZero(Matrix<const T> matrix, int64_t row, int64_t column) {
  return matrix.data != nullptr ? gpu::Widen(matrix[row][column]) : Wide<T>{0};
}

// The input's share of each gate: input [weight] + bias.
template <typename T>
struct GateInput {
  __device__ Wide<T> operator()(int64_t row, int gate, int64_t unit) const {
    const Wide<T> value = gpu::Widen(projected[row][gate * gate_stride + unit]);
    return bias != nullptr ? value + gpu::Widen(bias[gate * bias_stride + unit]) : value;
  }

  Matrix<const T> projected;
  int64_t gate_stride;
  const T* bias;
  int64_t bias_stride;
};

// One GEMM over all rows, unless `weight` is undefined and the input is projected already.
template <typename T>
GateInput<T> ProjectInput(const GpuContext& context, Matrix<const T> input,
                          const PackedWeight& weight, const PackedWeight& bias, int gates,
                          Scratch& scratch) {
  if (weight.defined()) {
    const Matrix<T> projected = TakeMatrix<T>(scratch, input.rows, gates * weight.padded_width());
    CellWeight<T>::Of(weight).Multiply(context, input, projected);
    input = projected;
  }
  return {input, input.columns / gates, bias.row<T>(), bias.padded_width()};
}

// A vector times a CellWeight, by one block of kWalkThreads. Each thread takes a pack of
// columns and a slice of the depth; the slices' sums meet in shared memory.
template <typename T>
class BlockProduct {
 public:
  static constexpr int kSize = gpu::kPackSize<T>;

  // The shared elements that a product with up to `columns` works in.
  static constexpr int64_t SumElements(int64_t columns) {
    return kVectorWords + std::max<int64_t>(columns, kWalkThreads * kSize);
  }

  __device__ BlockProduct(const CellWeight<T>& weight, Wide<T>* working)
      : weight_(weight.data),
        sums_(working + kVectorWords),
        depth_(static_cast<int>(weight.depth)),
        rows_(static_cast<int>(weight.rows)),
        columns_(static_cast<int>(weight.columns)),
        quantized_(weight.quantized) {
    const int fit = columns_ > 0 ? kWalkThreads * kSize / columns_ : 1;
    slices_ = fit < 1 ? 1 : fit > kMaxSlices ? kMaxSlices : fit;
  }

  // Copies the matrix to shared memory, and returns the end of the copy. A barrier must follow.
  __device__ void* Stage(void* start) {
    T* const shared = static_cast<T*>(start);
    for (int i = static_cast<int>(threadIdx.x) * kSize; i < rows_ * columns_;
         i += kWalkThreads * kSize) {
      gpu::StorePack(shared + i, gpu::LoadPack<kSize>(weight_ + i));
    }
    weight_ = shared;
    return shared + rows_ * columns_;
  }

  // `vector` is in shared memory. Has a barrier at each end.
  __device__ void Multiply(const Wide<T>* vector) {
    __syncthreads();
    if constexpr (kMayBeInt8) {
      quantized_ ? SumLevels(vector) : SumFloats(vector);
    } else {
      SumFloats(vector);
    }
    __syncthreads();
  }

  // One column of the last Multiply.
  __device__ Wide<T> operator[](int column) const {
    Wide<T> sum = sums_[column];
    for (int slice = 1; slice < slices_; ++slice) sum += sums_[slice * columns_ + column];
    if constexpr (kMayBeInt8) {
      if (quantized_) sum *= vector_scale_ * weight_[(rows_ - 1) * columns_ + column];
    }
    return sum;
  }

 private:
  static constexpr int kWideSize = gpu::kPackSize<Wide<T>>;
  static constexpr int kMaxSlices = 16;
  static constexpr bool kMayBeInt8 = std::is_same_v<T, float>;
  // Where the rounded vector lies, before the sums.
  static constexpr int kVectorWords = kMayBeInt8 ? kWalkThreads / int8::kWordLevels : 0;

  __device__ void SumFloats(const Wide<T>* vector) const {
    const int packs = columns_ / kSize;
    for (int work = static_cast<int>(threadIdx.x); work < packs * slices_; work += kWalkThreads) {
      const int column = work % packs * kSize;
      gpu::Pack<Wide<T>, kWideSize> sum[kSize / kWideSize] = {};
#pragma unroll 4
      for (int k = work / packs; k < depth_; k += slices_) {
        const auto row = gpu::LoadPack<kSize>(weight_ + k * columns_ + column);
        for (int i = 0; i < kSize; ++i) {
          sum[i / kWideSize][i % kWideSize] += vector[k] * gpu::Widen(row[i]);
        }
      }
      for (int i = 0; i < kSize; i += kWideSize) {
        gpu::StorePack(sums_ + work * kSize + i, sum[i / kWideSize]);
      }
    }
  }

  __device__ void SumLevels(const float* vector) {
    static_assert(kWalkThreads * 127 * 128 < 1 << 24, "floats must hold the sums exactly");
    // Each warp finds the peak for itself, which saves a barrier.
    const int8::RowRounding rounding(gpu::WarpReduce(
        int8::PeakOfWords(vector, depth_, gpu::Lane(), gpu::WarpSize()), gpu::Max()));
    vector_scale_ = rounding.scale();
    int32_t* const words = reinterpret_cast<int32_t*>(sums_) - kVectorWords;
    const int thread = static_cast<int>(threadIdx.x), word_count = rows_ - 1;
    if (thread < word_count) {
      words[thread] = rounding.Word(int8::FloatsOfWord(vector, depth_, thread));
    }
    __syncthreads();

    const int packs = columns_ / kSize;
    for (int work = thread; work < packs * slices_; work += kWalkThreads) {
      const int32_t* const columns =
          reinterpret_cast<const int32_t*>(weight_) + work % packs * kSize;
      int8::Words sum{};
#pragma unroll 4
      for (int k = work / packs; k < word_count; k += slices_) {
        int8::AddProducts(words[k], gpu::LoadPack<kSize>(columns + k * columns_), sum);
      }
      gpu::Pack<float, kSize> floats;
      for (int i = 0; i < kSize; ++i) floats[i] = static_cast<float>(sum[i]);
      gpu::StorePack(sums_ + work * kSize, floats);
    }
  }

  const T* weight_;
  Wide<T>* sums_;
  int depth_;
  int rows_;
  int columns_;
  int slices_;
  bool quantized_;
  float vector_scale_ = 0;
};

// One step of a BatchSchedule whose tables are on the device.
struct BatchStep {
  int64_t active;
  const int64_t* rows;
  const int64_t* previous_rows;  // null at the first step
  const int64_t* order;
};

// What a slot's state was before the step, from where it started and the layer's output of it.
template <typename T>
__device__ T StateBefore(const BatchStep& step, Matrix<const T> initial, Matrix<const T> outputs,
                         int64_t slot, int64_t unit) {
  if (step.previous_rows != nullptr) return outputs[step.previous_rows[slot]][unit];
  return ValueOrZero(initial, step.order[slot], unit);
}

template <typename T, typename State>
__global__ void GatherStates(Matrix<const T> initial, const int64_t* order, Matrix<State> sorted) {
  for (const int64_t at : gpu::GridStride(sorted.rows * sorted.columns)) {
    const int64_t slot = at / sorted.columns, unit = at % sorted.columns;
    sorted[slot][unit] = gpu::Narrow<State>(ValueOrZero(initial, order[slot], unit));
  }
}

template <typename T, typename State>
__global__ void ScatterStates(Matrix<const State> sorted, const int64_t* order, Matrix<T> out) {
  for (const int64_t at : gpu::GridStride(out.rows * out.columns)) {
    const int64_t slot = at / out.columns, unit = at % out.columns;
    out[order[slot]][unit] = gpu::Narrow<T>(gpu::Widen(sorted[slot][unit]));
  }
}

// A BatchSchedule and the copies of its tables on the device.
class DeviceSchedule {
 public:
  DeviceSchedule(Offsets offsets, bool reverse, Scratch& scratch)
      : host_(ScheduleBatch(offsets, reverse, scratch)),
        rows_(scratch.Upload(host_.rows)),
        order_(scratch.Upload(host_.order)) {}

  int64_t step_count() const { return host_.step_count(); }
  BatchStep operator[](int64_t step) const {
    return {host_.active(step), rows_ + host_.steps[step],
            step > 0 ? rows_ + host_.steps[step - 1] : nullptr, order_};
  }

  // Starts `sorted`, which has a row for each slot, at 0 or at each sequence's row of `initial`.
  template <typename T, typename State>
  void LoadStates(const GpuContext& context, Matrix<const T> initial, Matrix<State> sorted) const {
    gpu::LaunchElementwise(context, GatherStates<T, State>, sorted.rows * sorted.columns, initial,
                           order_, sorted);
  }
  // The way back. An `out` that is not wanted has no elements, and launches nothing.
  template <typename T, typename State>
  void StoreStates(const GpuContext& context, Matrix<State> sorted, Matrix<T> out) const {
    gpu::LaunchElementwise(context, ScatterStates<T, State>, out.rows * out.columns, sorted, order_,
                           out);
  }

 private:
  BatchSchedule host_;
  const int64_t* rows_;
  const int64_t* order_;
};

}  // namespace scull::math::detail
