// Internal. Whole-array algorithms, by CUB, rocPRIM or the emulator's stand-in. They are compiled
// once, in the library device_primitives, and this header is plain C++.
//
// The arrays are on the device. The work is queued on the context's stream, with temporary memory
// from `scratch`.
#pragma once

#include <cstdint>

#include "paddle/fluid/platform/gpu/gpu_context.h"

namespace scull::gpu {

// Sorts by ascending key; equal keys keep their order. The outputs must not overlap the inputs. If
// all keys are known to lie in [0, 2^key_bits), saying so saves passes.
void SortPairs(const GpuContext& context, Scratch& scratch, const int64_t* keys,
               const int64_t* values, int64_t count, int64_t* sorted_keys, int64_t* sorted_values,
               int key_bits = 64);

// sums[i] = values[0] + ... + values[i - 1], for i below `count`. `sums` may be `values`.
void ExclusiveSum(const GpuContext& context, Scratch& scratch, const int64_t* values, int64_t count,
                  int64_t* sums);

}  // namespace scull::gpu
