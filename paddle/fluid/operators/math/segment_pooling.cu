#include <algorithm>

#include "paddle/fluid/operators/math/detail/segment_pooling.h"
#include "paddle/fluid/platform/gpu/device.h"

namespace scull::math::detail {
namespace {

// Whatever the ids are, a bisection for a larger one cannot end further left.
template <typename Id>
__device__ int64_t FirstRowFrom(const Id* ids, int64_t rows, int64_t segment) {
  int64_t low = 0;
  for (int64_t high = rows; low < high;) {
    const int64_t middle = low + (high - low) / 2;
    if (ids[middle] < segment) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

template <typename Id>
__global__ void Find(const Id* ids, int64_t rows, int64_t segments, int64_t* offsets,
                     gpu::FaultSink faults) {
  for (const int64_t i : gpu::GridStride(rows)) {
    if (ids[i] < (i > 0 ? ids[i - 1] : 0) || ids[i] >= segments) {
      faults.Report(ids[i], i, segments - 1);
    }
  }
  for (const int64_t i : gpu::GridStride(segments + 1)) {
    offsets[i] = i == 0 ? 0 : i == segments ? rows : FirstRowFrom(ids, rows, i);
  }
}

}  // namespace

void FindSegments(const GpuContext& context, const Tensor& ids, int64_t segments,
                  int64_t* offsets) {
  VisitType<int32_t, int64_t>(ids.dtype(), [&]<typename Id>() {
    gpu::LaunchElementwise(context, Find<Id>, std::max(ids.numel(), segments + 1), ids.data<Id>(),
                           ids.numel(), segments, offsets, context.Faults(kBadSegmentMessage));
  });
}

}  // namespace scull::math::detail
