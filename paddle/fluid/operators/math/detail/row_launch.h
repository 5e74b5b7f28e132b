// Internal, for GPU sources: kernels that give each row a part of a warp, a warp or a block.
#pragma once

#include <algorithm>
#include <bit>

#include "paddle/fluid/operators/math/detail/block_row_reduce.h"

namespace scull::math::detail {

inline constexpr int kMostThreadsInRow = 512;

// About `threads` threads along x share a row, in a shape that suits BlockRowReduce.
template <typename... Params>
void LaunchOverRows(const GpuContext& context, void (*kernel)(Params...), int64_t rows,
                    int64_t threads, std::type_identity_t<Params>... arguments) {
  const bool whole_block = threads > context.warp_size();
  const int64_t width =
      whole_block ? std::min<int64_t>(RoundUp(threads, context.warp_size()), kMostThreadsInRow)
                  : static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(threads)));
  const int64_t height = whole_block ? 1 : gpu::kElementwiseThreads / width;
  gpu::Launch(context, kernel, gpu::LimitBlocks(context, CeilDiv(rows, height)), {width, height}, 0,
              arguments...);
}

// In such a kernel:  for (int64_t row = FirstRow(); row < rows; row += RowStep())
__device__ __forceinline__ int64_t FirstRow() {
  return int64_t{blockIdx.x} * blockDim.y + threadIdx.y;
}
__device__ __forceinline__ int64_t RowStep() { return int64_t{gridDim.x} * blockDim.y; }

}  // namespace scull::math::detail
