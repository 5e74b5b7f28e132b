// Beam search on AMD GPUs. The kernels are in detail/beam_search_gpu_kernels.h.
#include "paddle/fluid/operators/math/detail/beam_search_gpu_launch.h"

namespace scull::math::detail {

void BeamSearch(const GpuContext& context, const BeamArguments& arguments) {
  // A wavefront of 64 covers 512 columns with half the items for each lane, which halves the search
  // that the whole wavefront waits for after each pick. Listing blocks put one wavefront on each of
  // a compute unit's four SIMDs. Merging blocks are small, since shuffles and barriers both go
  // through the local data share.
  constexpr BeamTuning kTuning = {
      .items_per_lane = 8, .listing_threads = 256, .merging_threads = 128};
  LaunchBeamSearch<kTuning>(context, arguments);
}

}  // namespace scull::math::detail
