#include "paddle/fluid/platform/gpu/device_primitives.h"

#include <algorithm>

#include "paddle/fluid/platform/gpu/language.h"
#include "paddle/fluid/platform/gpu/scoped_device.h"

#if SCULL_GPU_CUDA
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#elif SCULL_GPU_HIP
#include <cstring>  // rocPRIM uses these two without including them
#include <iostream>
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_scan.hpp>
#else
#include <numeric>

#include "paddle/fluid/platform/gpu/emulator/stream.h"
#endif

namespace scull::gpu {
namespace {

#if !SCULL_GPU_EMULATED
#if SCULL_GPU_CUDA
using Stream = cudaStream_t;
const char* Failure(cudaError_t status) { return status ? cudaGetErrorString(status) : nullptr; }
#else
using Stream = hipStream_t;
const char* Failure(hipError_t status) { return status ? hipGetErrorString(status) : nullptr; }
#endif

// Both libraries are called twice: with no memory, to learn how much they need, and then with it.
template <typename Call>
void Run(const GpuContext& context, Scratch& scratch, const char* action, const Call& call) {
  const ScopedDevice current(context.place());
  const auto stream = static_cast<Stream>(context.stream());
#if SCULL_GPU_HIP
  // rocPRIM would report as its own an error that another user of the runtime has left behind.
  static_cast<void>(hipGetLastError());
#endif
  size_t bytes = 0;
  const char* failure = Failure(call(nullptr, bytes, stream));
  if (failure == nullptr) {
    failure = Failure(call(scratch.Take<std::byte>(std::max<size_t>(bytes, 1)), bytes, stream));
  }
  if (failure != nullptr) {
    Fail(ErrorCode::kUnavailable, "{}: cannot {}: {}", runtime::Name(), action, failure);
  }
}
#else
emulator::Stream& StreamOf(const GpuContext& context) {
  return *static_cast<emulator::Stream*>(context.stream());
}
#endif

}  // namespace

void SortPairs(const GpuContext& context, [[maybe_unused]] Scratch& scratch, const int64_t* keys,
               const int64_t* values, int64_t count, int64_t* sorted_keys, int64_t* sorted_values,
               int key_bits) {
  SCULL_ENFORCE(key_bits >= 0 && key_bits <= 64, "SortPairs: key_bits is 0 to 64, but got {}",
                key_bits);
  // Older rocPRIM counts in 32 bits.
  SCULL_ENFORCE(count <= UINT32_MAX, "SortPairs: takes at most {} pairs, but got {}", UINT32_MAX,
                count);
  if (count <= 0) return;
  SCULL_ENFORCE(keys != sorted_keys && values != sorted_values, "SortPairs: cannot sort in place");
  key_bits = std::max(key_bits, 1);
#if SCULL_GPU_EMULATED
  // Like a radix sort, it does not see the bits above key_bits.
  const int64_t mask = key_bits == 64 ? -1 : static_cast<int64_t>((uint64_t{1} << key_bits) - 1);
  StreamOf(context).Queue([=] {
    const emulator::DeviceAccess access({keys, values, sorted_keys, sorted_values});
    int64_t* const order = sorted_values;
    std::iota(order, order + count, int64_t{0});
    std::sort(order, order + count, [&](int64_t a, int64_t b) {
      return std::pair(keys[a] & mask, a) < std::pair(keys[b] & mask, b);
    });
    for (int64_t i = 0; i < count; ++i) {
      sorted_keys[i] = keys[order[i]];
      sorted_values[i] = values[order[i]];
    }
  });
#else
  Run(context, scratch, "sort", [&](void* memory, size_t& bytes, Stream stream) {
#if SCULL_GPU_CUDA
    return cub::DeviceRadixSort::SortPairs(memory, bytes, keys, sorted_keys, values, sorted_values,
                                           static_cast<uint32_t>(count), 0, key_bits, stream);
#else
    return rocprim::radix_sort_pairs(memory, bytes, keys, sorted_keys, values, sorted_values,
                                     static_cast<uint32_t>(count), 0, key_bits, stream);
#endif
  });
#endif
}

void ExclusiveSum(const GpuContext& context, [[maybe_unused]] Scratch& scratch,
                  const int64_t* values, int64_t count, int64_t* sums) {
  // The CUB of early CUDA 12 counts in an int.
  SCULL_ENFORCE(count <= INT32_MAX, "ExclusiveSum: takes at most {} values, but got {}", INT32_MAX,
                count);
  if (count <= 0) return;
#if SCULL_GPU_EMULATED
  StreamOf(context).Queue([=] {
    const emulator::DeviceAccess access({values, sums});
    int64_t sum = 0;
    for (int64_t i = 0; i < count; ++i) sums[i] = std::exchange(sum, sum + values[i]);
  });
#else
  Run(context, scratch, "scan", [&](void* memory, size_t& bytes, Stream stream) {
#if SCULL_GPU_CUDA
    return cub::DeviceScan::ExclusiveSum(memory, bytes, values, sums, count, stream);
#else
    return rocprim::exclusive_scan(memory, bytes, values, sums, int64_t{0}, count,
                                   rocprim::plus<int64_t>(), stream);
#endif
  });
#endif
}

}  // namespace scull::gpu
