#include "paddle/fluid/operators/math/detail/block_row_reduce.h"
#include "paddle/fluid/operators/math/detail/global_norm.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"

namespace scull::math::detail {
namespace {

// A warp takes a piece.
template <typename T>
__global__ void SumPieces(const T* x, int64_t count, double* pieces) {
  constexpr int N = gpu::kPackSize<T>;
  const int lanes = gpu::WarpSize();
  for (const int64_t thread : gpu::GridStride(CeilDiv(count, kSquaresPerPiece) * lanes)) {
    const int64_t piece = thread / lanes;
    const int64_t end = gpu::Min()((piece + 1) * kSquaresPerPiece, count);
    double sum = 0;
    for (int64_t i = piece * kSquaresPerPiece + gpu::Lane() * N; i < end; i += lanes * N) {
      const gpu::Pack<T> values = LoadUpTo<N>(x + i, end - i);
#pragma unroll
      for (int k = 0; k < N; ++k) sum += static_cast<double>(values[k]) * values[k];
    }
    sum = gpu::WarpReduce(sum, gpu::Sum());
    if (gpu::Lane() == 0) pieces[piece] = sum;
  }
}

constexpr int kTotalThreads = 512;

__global__ void __launch_bounds__(kTotalThreads)
    AddPieces(const double* pieces, int64_t count, double* total) {
  double sum = 0;
  for (const int64_t i : gpu::GridStride(count)) sum += pieces[i];
  sum = BlockRowReduce(sum, 0.0, gpu::Sum());
  if (threadIdx.x == 0) *total = sum;
}

}  // namespace

void SumSquares(const GpuContext& context, const Tensor& x, double* pieces) {
  VisitFloat(x.dtype(), [&]<typename T>() {
    gpu::LaunchElementwise(context, SumPieces<T>, PiecesOfSquares(x) * context.warp_size(),
                           x.data<T>(), x.numel(), pieces);
  });
}

void TotalOfPieces(const GpuContext& context, const double* pieces, int64_t count, double* total) {
  gpu::Launch(context, AddPieces, 1, kTotalThreads, 0, pieces, count, total);
}

}  // namespace scull::math::detail
