// Both directions walk the words of the padded tensor, where a word's sequence and step follow from
// its index with no search, and every block has the same share.
#include <algorithm>

#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/gpu_words.h"
#include "paddle/fluid/operators/math/detail/sequence_padding.h"

namespace scull::math::detail {
namespace {

struct PaddingJob {
  constexpr int64_t words() const { return grid.sequences * grid.length * row_words; }

  PaddedGrid grid;
  const int64_t* offsets;
  Matrix<const std::byte> from;
  Matrix<std::byte> to;
  int64_t row_words;
  // For padding alone. With neither a row nor a scalar, it is zeros.
  const std::byte* pad_row;
  const std::byte* pad_scalar;
  int64_t scalar_bytes;
  int64_t* lengths;
  bool padding;
};

struct PaddingMove {
  WordMove move;
  int64_t length;  // of the word's sequence; 0 if the word is padding
};

// `pad` is the block's result of Prepare().
template <typename Word>
__device__ __forceinline__ PaddingMove Locate(const PaddingJob& job, const std::byte* pad,
                                              int64_t word) {
  const int64_t slot = word / job.row_words;
  const int64_t column = (word - slot * job.row_words) * sizeof(Word);
  const int64_t sequence = slot / job.grid.length;
  const int64_t step = slot - sequence * job.grid.length;
  const int64_t first = job.offsets[sequence];
  const int64_t length = job.offsets[sequence + 1] - first;
  const int64_t padded_row = job.grid.Row(sequence, step);
  if (step < length) {
    return {{job.from[job.padding ? first + step : padded_row] + column,
             job.to[job.padding ? padded_row : first + step] + column},
            length};
  }
  if (!job.padding) return {};
  return {{job.pad_row != nullptr ? job.pad_row + column : pad, job.to[padded_row] + column}, 0};
}

// Writes the lengths, and returns a word that is full of the scalar or of zeros.
__device__ __forceinline__ const std::byte* Prepare(const PaddingJob& job) {
  __shared__ gpu::Pack<std::byte> word;
  if (!job.padding) return nullptr;
  if (job.lengths != nullptr) {
    for (int64_t i : gpu::GridStride(job.grid.sequences)) {
      job.lengths[i] = job.offsets[i + 1] - job.offsets[i];
    }
  }
  if (threadIdx.x < kWidestWord) {
    const int64_t byte = threadIdx.x & (job.scalar_bytes - 1);
    word[threadIdx.x] = job.pad_scalar != nullptr ? job.pad_scalar[byte] : std::byte{};
  }
  __syncthreads();
  return word.values;
}

template <typename Word>
__global__ void __launch_bounds__(kMoveThreads) CopySteps(PaddingJob job) {
  const std::byte* pad = Prepare(job);
  MoveWords<Word>(blockIdx.x, job.words(),
                  [&](int64_t word) { return Locate<Word>(job, pad, word).move; });
}

template <typename T, int N>
__global__ void __launch_bounds__(kMoveThreads) NormalizeSteps(PaddingJob job) {
  const std::byte* pad = Prepare(job);
  for (int64_t word : gpu::GridStride(job.words())) {
    const auto [move, length] = Locate<gpu::Pack<T, N>>(job, pad, word);
    if (move.to == nullptr) continue;
    gpu::Pack<T, N> pack = gpu::LoadPack<N>(reinterpret_cast<const T*>(move.from));
    if (length > 1) {
      const auto scale = 1 / static_cast<gpu::Accumulator<T>>(length);
#pragma unroll
      for (int i = 0; i < N; ++i) pack[i] = gpu::Narrow<T>(gpu::Widen(pack[i]) * scale);
    }
    gpu::StorePack(reinterpret_cast<T*>(move.to), pack);
  }
}

void Run(const GpuContext& context, DataType dtype, const Lod& lod, PaddingJob& job) {
  Scratch scratch(context);
  job.offsets = lod.OnDevice(0, context, scratch);
  const int64_t widest = WordBytes(job.from.data, job.from.stride, job.to.data, job.to.stride,
                                   job.to.columns, job.pad_row);
  const auto launch = [&](void (*kernel)(PaddingJob), int64_t word_bytes) {
    job.row_words = job.to.columns / word_bytes;
    // With no words to move, there may still be lengths to write.
    gpu::Launch(context, kernel, std::max<int64_t>(MoveBlocks(job.words()), 1), kMoveThreads, 0,
                job);
  };
  if (!job.grid.normalize) {
    return VisitWord(widest, [&]<typename Word>() { launch(CopySteps<Word>, widest); });
  }
  VisitGpuFloat(dtype, [&]<typename T>() {
    if (widest == kWidestWord) return launch(NormalizeSteps<T, gpu::kPackSize<T>>, widest);
    launch(NormalizeSteps<T, 1>, sizeof(T));
  });
}

}  // namespace

void PadSequences(const GpuContext& context, const PaddedGrid& grid, const Tensor& x,
                  const Tensor* pad_value, Tensor* padded, Tensor* lengths) {
  PaddingJob job{};
  job.grid = grid;
  job.from = OuterRows(x);
  job.to = OuterRows(*padded, 2);
  job.padding = true;
  job.scalar_bytes = SizeOf(x.dtype());
  if (pad_value != nullptr) {
    (pad_value->numel() == 1 ? job.pad_scalar : job.pad_row) = pad_value->raw_data();
  }
  if (lengths != nullptr) job.lengths = lengths->data<int64_t>();
  Run(context, x.dtype(), x.lod(), job);
}

void UnpadSequences(const GpuContext& context, const PaddedGrid& grid, const Tensor& padded,
                    Tensor* x) {
  PaddingJob job{};
  job.grid = grid;
  job.from = OuterRows(padded, 2);
  job.to = OuterRows(*x);
  Run(context, x->dtype(), x->lod(), job);
}

}  // namespace scull::math::detail
