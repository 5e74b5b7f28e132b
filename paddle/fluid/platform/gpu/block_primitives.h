// Internal. What the threads of a block do together, by CUB, rocPRIM or the emulator's stand-in.
//
// The block is one-dimensional with exactly kThreads threads, and all of them make the call. Calls
// may follow each other with no barrier in between. T is a plain type.
#pragma once

#include "paddle/fluid/platform/gpu/device.h"

#if SCULL_GPU_CUDA
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#elif SCULL_GPU_HIP
#include <rocprim/block/block_reduce.hpp>
#include <rocprim/block/block_scan.hpp>
#endif

namespace scull::gpu {
namespace detail {

// Room for N of T that runs no constructor, which shared memory forbids.
template <typename T, int N = 1>
struct Uninitialised {
  __device__ T& operator[](int i) { return reinterpret_cast<T*>(bytes)[i]; }

  alignas(T) unsigned char bytes[N * sizeof(T)];
};

}  // namespace detail

// Combines the values of all threads, and gives each the result. `op` is commutative.
template <int kThreads, typename T, typename Op>
__device__ T BlockReduce(T value, Op op) {
  __shared__ detail::Uninitialised<T> result;
#if SCULL_GPU_CUDA
  using Reduce = cub::BlockReduce<T, kThreads>;
  __shared__ typename Reduce::TempStorage storage;
  value = Reduce(storage).Reduce(value, op);
#elif SCULL_GPU_HIP
  using Reduce = rocprim::block_reduce<T, kThreads>;
  __shared__ typename Reduce::storage_type storage;
  Reduce().reduce(value, value, storage, op);
#else
  emulator::ExpectBlockOf(kThreads);
  __shared__ detail::Uninitialised<T, kThreads> values;
  values[threadIdx.x] = value;
  __syncthreads();
  if (threadIdx.x == 0) {  // as a tree, to round about as the libraries do
    for (int step = 1; step < kThreads; step *= 2) {
      for (int i = 0; i + step < kThreads; i += 2 * step)
        values[i] = op(values[i], values[i + step]);
    }
    value = values[0];
  }
#endif
  if (threadIdx.x == 0) result[0] = value;
  __syncthreads();
  value = result[0];
  if (!SCULL_GPU_EMULATED) __syncthreads();  // the stand-in starts with a barrier
  return value;
}

// Combines the values of the threads before this one; thread 0 gets `identity`. Every thread's
// `total` receives the combination of all.
template <int kThreads, typename T, typename Op>
__device__ T BlockExclusiveScan(T value, T identity, Op op, T* total = nullptr) {
  T before = identity;
  T all = identity;
#if SCULL_GPU_CUDA
  using Scan = cub::BlockScan<T, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  Scan(storage).ExclusiveScan(value, before, identity, op, all);
#elif SCULL_GPU_HIP
  using Scan = rocprim::block_scan<T, kThreads>;
  __shared__ typename Scan::storage_type storage;
  Scan().exclusive_scan(value, before, identity, all, storage, op);
#else
  emulator::ExpectBlockOf(kThreads);
  __shared__ detail::Uninitialised<T, kThreads + 1> values;
  values[threadIdx.x + 1] = value;
  __syncthreads();
  if (threadIdx.x == 0) {
    values[0] = identity;
    for (int i = 0; i < kThreads; ++i) values[i + 1] = op(values[i], values[i + 1]);
  }
  __syncthreads();
  before = values[threadIdx.x];
  all = values[kThreads];
#endif
  __syncthreads();
  if (total != nullptr) *total = all;
  return before;
}

template <int kThreads, typename T>
__device__ T BlockExclusiveSum(T value, T* total = nullptr) {
  return BlockExclusiveScan<kThreads>(value, T{}, Sum{}, total);
}

}  // namespace scull::gpu
