// Both directions gather: each thread owns what it writes.
#include "paddle/fluid/operators/math/detail/context_project.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/gpu_words.h"
#include "paddle/fluid/operators/math/detail/sequence_runs_gpu.h"

namespace scull::math::detail {
namespace {

template <typename Word>
__global__ void __launch_bounds__(gpu::kElementwiseThreads, kFewBlocks)
    CopyBlocks(Projection projection, Matrix<std::byte> columns) {
  constexpr int64_t kBytes = sizeof(Word);
  const int64_t block_words = projection.x.columns / kBytes;
  const auto copy = [&](int64_t sequence, int64_t begin, int64_t end, int64_t word) {
    const int64_t start = projection.offsets[sequence];
    const int64_t steps = projection.offsets.Length(sequence);
    const int64_t step = begin - start + projection.window.start + word / block_words;
    Word words[kRunRows] = {};
#pragma unroll
    for (int k = 0; k < kRunRows; ++k) {
      const std::byte* from = begin + k < end ? projection.Source(start, steps, step + k) : nullptr;
      if (from != nullptr) words[k] = reinterpret_cast<const Word*>(from)[word % block_words];
    }
#pragma unroll
    for (int k = 0; k < kRunRows; ++k) {
      if (begin + k < end) reinterpret_cast<Word*>(columns[begin + k])[word] = words[k];
    }
  };
  ForEachRunAndPack(projection.offsets, columns.columns / kBytes, copy);
}

// Sums the N columns from `column` on, or as many as there are, into the same ones of `to`.
template <int N, typename T, typename Out>
__device__ __forceinline__ void SumCopies(Matrix<const T> copies, int64_t column, Out* to) {
  const int64_t count = copies.columns - column;
  gpu::Pack<gpu::Accumulator<T>, N> sums = {};
  for (int64_t i = 0; i < copies.rows; ++i) {
    Accumulate(sums, LoadUpTo<N>(copies[i] + column, count));
  }
  gpu::Pack<Out, N> result;
#pragma unroll
  for (int i = 0; i < N; ++i) result[i] = gpu::Narrow<Out>(sums[i]);
  StoreUpTo(to + column, count, result);
}

template <typename T>
__global__ void __launch_bounds__(gpu::kElementwiseThreads)
    SumForSteps(ProjectionGrad<T> grad, Matrix<T> dx) {
  constexpr int kSize = gpu::kPackSize<T>;
  const auto sum = [&](int64_t sequence, int64_t begin, int64_t end, int64_t pack) {
    for (int64_t row = begin; row < end; ++row) {
      SumCopies<kSize>(grad.Copies(sequence, row - grad.offsets[sequence]), pack * kSize, dx[row]);
    }
  };
  ForEachRunAndPack(grad.offsets, CeilDiv(grad.width, kSize), sum);
}

template <typename T>
__global__ void __launch_bounds__(gpu::kElementwiseThreads)
    SumForPadding(ProjectionGrad<T> grad, Matrix<gpu::Accumulator<T>> shares) {
  constexpr int kSize = gpu::kPackSize<T>;
  const int64_t packs = CeilDiv(grad.width, kSize);
  for (const int64_t at : gpu::GridStride(shares.rows * packs)) {
    SumCopies<kSize>(grad.PaddingCopies(at / packs), at % packs * kSize, shares[at / packs]);
  }
}

}  // namespace

void Project(const GpuContext& context, const Projection& projection, Matrix<std::byte> columns) {
  const int64_t bytes =
      WordBytes(projection.x.data, projection.x.columns, projection.x.stride,
                projection.padding.data, projection.padding.stride, columns.data, columns.stride);
  VisitWord(bytes, [&]<typename Word>() {
    gpu::LaunchElementwise(context, CopyBlocks<Word>,
                           RunThreads(projection.offsets, columns.columns / bytes), projection,
                           columns);
  });
}

void Unproject(const GpuContext& context, const ContextWindow& window, const RowOffsets& offsets,
               const Tensor& dcolumns, Tensor* dx, Tensor* shares) {
  VisitGpuFloat(dcolumns.dtype(), [&]<typename T>() {
    const ProjectionGrad<T> grad = {window, offsets, dcolumns.matrix<T>(),
                                    dcolumns.columns() / window.length};
    const int64_t packs = CeilDiv(grad.width, gpu::kPackSize<T>);
    if (dx != nullptr) {
      gpu::LaunchElementwise(context, SumForSteps<T>, RunThreads(offsets, packs), grad,
                             dx->matrix<T>());
    }
    if (shares != nullptr) {
      gpu::LaunchElementwise(context, SumForPadding<T>, shares->rows() * packs, grad,
                             shares->matrix<gpu::Accumulator<T>>());
    }
  });
}

}  // namespace scull::math::detail
