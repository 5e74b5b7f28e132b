// A warp takes a sequence, and its lanes find their places in the output by a vote.
#include "paddle/fluid/operators/math/detail/ctc_align.h"
#include "paddle/fluid/operators/math/detail/row_launch.h"

namespace scull::math::detail {
namespace {

__global__ void __launch_bounds__(gpu::kElementwiseThreads)
    Align(CtcAlignPass pass, gpu::FaultSink faults) {
  const bool writes = pass.out.data != nullptr;
  const uint64_t lower_lanes = (uint64_t{1} << gpu::Lane()) - 1;
  for (int64_t i = FirstRow(); i < pass.from.count; i += RowStep()) {
    if (!pass.from.Fits(i)) faults.Report(pass.from.padded_length, pass.from.lengths[i]);
    const int64_t first = pass.from.Row(i);
    const int64_t steps = pass.from.Length(i);
    int64_t kept = 0;
    for (int64_t begin = 0; begin < steps; begin += gpu::WarpSize()) {
      const int64_t t = begin + gpu::Lane();
      const int64_t id = t < steps ? pass.ids[first + t] : pass.blank;
      const bool keeps = pass.Keeps(t > 0 && t < steps ? pass.ids[first + t - 1] : pass.blank, id);
      const uint64_t votes = gpu::Ballot(keeps);
      if (keeps && writes) {
        pass.out.Set(pass.to.Row(i, kept + gpu::PopCount(votes & lower_lanes)), id);
      }
      kept += gpu::PopCount(votes);
    }
    if (pass.counts.data != nullptr && gpu::Lane() == 0) pass.counts.Set(i, kept);
    for (int64_t t = kept + gpu::Lane(); writes && t < pass.to.Room(i); t += gpu::WarpSize()) {
      pass.out.Set(pass.to.Row(i, t), pass.padding_value);
    }
  }
}

}  // namespace

void CtcAlign(const GpuContext& context, const CtcAlignPass& pass) {
  LaunchOverRows(context, Align, pass.from.count, context.warp_size(), pass,
                 context.Faults("ctc_align: length must be in [0, {}], got {}"));
}

}  // namespace scull::math::detail
