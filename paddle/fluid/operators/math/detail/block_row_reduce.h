// Internal, for GPU sources: a reduction over a number of threads that is chosen at run time.
#pragma once

#include "paddle/fluid/platform/gpu/device.h"

namespace scull::math::detail {

// Combines the values of the threads that share threadIdx.y, and gives each of them the result.
// blockDim.x is a power of two up to a warp, or else the block is one row of whole warps.
template <typename T, typename Op>
__device__ __forceinline__ T BlockRowReduce(T value, T identity, Op op) {
  const int width = static_cast<int>(blockDim.x);
  if (width <= gpu::WarpSize()) return gpu::WarpReduce(value, op, width);

  __shared__ T of_warp[gpu::kMaxBlockThreads / gpu::kMinWarpSize];
  value = gpu::WarpReduce(value, op);
  if (gpu::Lane() == 0) of_warp[gpu::WarpInBlock()] = value;
  __syncthreads();
  value = gpu::Lane() * gpu::WarpSize() < width ? of_warp[gpu::Lane()] : identity;
  __syncthreads();
  return gpu::WarpReduce(value, op);
}

}  // namespace scull::math::detail
