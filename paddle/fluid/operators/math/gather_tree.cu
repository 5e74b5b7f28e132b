#include "paddle/fluid/operators/math/detail/gather_tree.h"
#include "paddle/fluid/platform/gpu/device.h"

namespace scull::math::detail {
namespace {

// A thread for each of the sources * beams paths.
template <typename T>
__global__ void TracePaths(int64_t steps, int64_t paths, int64_t beams, const T* __restrict__ ids,
                           const T* __restrict__ parents, T* __restrict__ out,
                           gpu::FaultSink faults) {
  for (int64_t path : gpu::GridStride(paths)) {
    int64_t beam = path % beams;
    const int64_t first_of_source = path - beam;
    for (int64_t t = steps - 1; t >= 0; --t) {
      if (beam < 0 || beam >= beams) {
        faults.Report(beam, t + 1, beams);
        break;
      }
      const int64_t at = t * paths + first_of_source + beam;
      beam = parents[at];
      out[t * paths + path] = ids[at];
    }
  }
}

}  // namespace

void TraceBeams(const GpuContext& context, const Tensor& ids, const Tensor& parents, Tensor* out) {
  const int64_t paths = ids.dim(1) * ids.dim(2);
  VisitType<int32_t, int64_t>(ids.dtype(), [&]<typename T>() {
    gpu::LaunchElementwise(context, TracePaths<T>, paths, ids.dim(0), paths, ids.dim(2),
                           ids.data<T>(), parents.data<T>(), out->data<T>(),
                           context.Faults(kBadParentMessage));
  });
}

}  // namespace scull::math::detail
