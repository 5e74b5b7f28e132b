// Internal: one step of beam search on a GPU. beam_search.cu and beam_search.hip.cu give the
// numbers that suit their vendor.
#pragma once

#include <algorithm>
#include <numeric>

#include "paddle/fluid/operators/math/detail/beam_search_gpu_kernels.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"

namespace scull::math::detail {

// Both thread counts are whole warps, and at most kBeamThreads.
struct BeamTuning {
  int items_per_lane;  // 8, 16 or 32; a slice is this many for each lane of a warp
  int listing_threads;
  int merging_threads;
};

template <BeamTuning kTuning, typename T>
SliceLists<gpu::Accumulator<T>> LaunchListing(const GpuContext& context, const BeamStep<T>& step,
                                              Scratch& scratch) {
  constexpr int kItems = kTuning.items_per_lane;
  constexpr int kPack = gpu::kPackSize<T>;
  const int64_t slice_width = kItems * context.warp_size();
  SliceLists<gpu::Accumulator<T>> lists{};
  lists.slices = std::max<int64_t>(CeilDiv(step.scores.columns, slice_width), 1);
  lists.length = std::min(step.slots + 1, slice_width);  // with room for the runner-up
  const int64_t count = step.scores.rows * lists.slices;
  lists.items = scratch.Take<typename BeamStep<T>::Candidate>(count * lists.length);

  const bool packed =
      gpu::CanPack<kPack>(step.scores.data, step.scores.stride) && step.scores.columns % kPack == 0;
  const int64_t blocks = CeilDiv(count * context.warp_size(), kTuning.listing_threads);
  gpu::Launch(context, packed ? ListSlices<T, kItems, kPack> : ListSlices<T, kItems, 1>,
              gpu::LimitBlocks(context, blocks), kTuning.listing_threads, 0, step, lists);
  return lists;
}

template <BeamTuning kTuning, typename T>
void SearchOnGpu(const GpuContext& context, const BeamArguments& arguments) {
  const auto step = BeamStep<T>::Of(arguments);
  const int64_t prefixes = step.scores.rows;
  const int64_t source_count = std::ssize(arguments.sources) - 1;
  Scratch scratch(context);
  const std::span<int64_t> children = scratch.TakeHost<int64_t>(prefixes + 1);
  children[0] = 0;
  if (prefixes == 0) return arguments.shape_outputs(children);

  const auto lists = LaunchListing<kTuning>(context, step, scratch);
  const int64_t* const sources = scratch.Upload(arguments.sources);
  auto* const slots = scratch.Take<typename BeamStep<T>::Candidate>(prefixes * step.slots);
  auto* const counts = scratch.Take<int64_t>(prefixes);
  const int64_t blocks = gpu::LimitBlocks(context, source_count);
  const int64_t lists_per_source = CeilDiv(prefixes * lists.slices, source_count);
  const int64_t threads =
      std::min<int64_t>(RoundUp(lists_per_source, context.warp_size()), kTuning.merging_threads);
  gpu::Launch(context, MergeLists<T>, blocks, threads, 0, step, lists, sources, source_count,
              scratch.Take<int32_t>(prefixes * lists.slices), slots, counts);

  context.Copy({&children[1], Place::Cpu(), counts, context.place(),
                prefixes * static_cast<int64_t>(sizeof(int64_t))});
  std::partial_sum(children.begin(), children.end(), children.begin());
  arguments.shape_outputs(children);
  gpu::Launch(context, WriteSelection<T>, blocks, threads, 0, step, sources, source_count, slots,
              scratch.Upload(children), BeamSelection<T>::Of(arguments));
}

template <BeamTuning kTuning>
void LaunchBeamSearch(const GpuContext& context, const BeamArguments& arguments) {
  VisitGpuFloat(arguments.scores.dtype(),
                [&]<typename T>() { SearchOnGpu<kTuning, T>(context, arguments); });
}

}  // namespace scull::math::detail
