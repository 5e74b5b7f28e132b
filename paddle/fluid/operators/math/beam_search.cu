// Beam search on NVIDIA GPUs. The kernels are in detail/beam_search_gpu_kernels.h.
#include "paddle/fluid/operators/math/detail/beam_search_gpu_launch.h"

namespace scull::math::detail {

void BeamSearch(const GpuContext& context, const BeamArguments& arguments) {
  // Slices of 512 columns, and small blocks of them, spread even a few rows over the device.
  constexpr BeamTuning kTuning = {
      .items_per_lane = 16, .listing_threads = 128, .merging_threads = 256};
  LaunchBeamSearch<kTuning>(context, arguments);
}

}  // namespace scull::math::detail
