#include "paddle/fluid/operators/math/detail/batch_norm_training.h"
#include "paddle/fluid/operators/math/detail/item_loop_gpu.h"

namespace scull::math::detail {
namespace {

// `lanes` threads take a piece: a warp if its elements are neighbours, and else one.
template <typename T>
__global__ void SumEachPiece(ChannelPieces pieces, int lanes, const T* x, const T* dy,
                             ChannelSums* sums) {
  for (const int64_t thread : gpu::GridStride(pieces.per_channel() * pieces.channels * lanes)) {
    const int64_t index = thread / lanes;
    const int64_t c = index % pieces.channels;
    const ChannelPieces::Piece piece = pieces.At(index / pieces.channels, c);
    const double origin = x[c * pieces.inner];
    ChannelSums sum = {};
    for (int64_t i = thread % lanes; i < piece.count; i += lanes) {
      const int64_t at = piece.first + i * piece.step;
      sum.Add(x[at] - origin, dy != nullptr ? dy[at] : 0);
    }
    if (lanes > 1) sum = gpu::WarpReduce(sum, gpu::Sum());
    if (thread % lanes == 0) sums[index] = sum;
  }
}

}  // namespace

template <typename T>
void SumPieces(const GpuContext& context, ChannelPieces pieces, const T* x, const T* dy,
               ChannelSums* sums) {
  const int lanes = pieces.inner == 1 ? 1 : context.warp_size();
  gpu::LaunchElementwise(context, SumEachPiece<T>, pieces.per_channel() * pieces.channels * lanes,
                         pieces, lanes, x, dy, sums);
}

template void SumPieces(const GpuContext&, ChannelPieces, const float*, const float*, ChannelSums*);
template void SumPieces(const GpuContext&, ChannelPieces, const double*, const double*,
                        ChannelSums*);
SCULL_INSTANTIATE_ITEM_LOOP(SettleChannel<float>);
SCULL_INSTANTIATE_ITEM_LOOP(SettleChannel<double>);

}  // namespace scull::math::detail
