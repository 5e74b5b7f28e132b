// Internal: how softmax is cut up among a GPU's threads. softmax.cu and softmax.hip.cu give the
// numbers that suit their vendor.
#pragma once

#include <algorithm>

#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/optional_data.h"
#include "paddle/fluid/operators/math/detail/softmax_gpu_kernels.h"

namespace scull::math::detail {

struct SoftmaxTuning {
  int block_threads;   // of a block that takes several rows, or a slice of one
  int segment_bytes;   // the least that the lanes of a narrow row should read side by side
  int widest_block;    // the most threads for one row
  int column_threads;  // of a block for inner > 1; at most kMaxColumnThreads
  // Rows that outgrow a block's registers are sliced until each multiprocessor has this many
  // blocks.
  int blocks_per_multiprocessor;
};

template <typename Fragment, typename T>
void LaunchRows(const GpuContext& context, const SoftmaxTuning& tuning, SoftmaxLines lines,
                bool log, SoftmaxArrays<T> arrays) {
  const auto launch = [&](int64_t threads, int64_t rows_in_block, int64_t slice_length,
                          RowPhase phase, typename Fragment::Stats* of_slices) {
    gpu::Launch(context, SoftmaxRows<Fragment>,
                {gpu::LimitBlocks(context, CeilDiv(lines.outer, rows_in_block)),
                 CeilDiv(lines.length, slice_length)},
                {threads, rows_in_block}, 0, log, arrays, lines, slice_length, phase, of_slices);
  };
  const int64_t packs = lines.length / Fragment::kPack;
  const int64_t fragments = CeilDiv(packs, Fragment::kPacks);

  if (fragments <= context.warp_size()) {  // a warp or a part of one for each row
    const int64_t segment = tuning.segment_bytes / (Fragment::kPack * sizeof(T));
    const int64_t lanes = PowerOfTwoFrom(std::max(fragments, std::min(packs, segment)));
    return launch(lanes, tuning.block_threads / lanes, lines.length, RowPhase::kWhole, nullptr);
  }
  const int64_t blocks = int64_t{tuning.blocks_per_multiprocessor} * context.multiprocessors();
  const int64_t widest = std::min(tuning.widest_block, kMaxRowThreads<Fragment>);
  if (fragments <= widest || lines.outer >= blocks) {  // a block for each row
    const int64_t threads = std::min(fragments, widest);
    return launch(RoundUp(threads, context.warp_size()), 1, lines.length, RowPhase::kWhole,
                  nullptr);
  }
  // Several blocks for each row. Each of a block's threads fetches one slice's statistics.
  const int64_t slices = std::min<int64_t>(CeilDiv(blocks, lines.outer), tuning.block_threads);
  const int64_t span = tuning.block_threads * Fragment::kPacks * Fragment::kPack;
  const int64_t slice_length = RoundUp(CeilDiv(lines.length, slices), span);
  Scratch scratch(context);
  auto* const of_slices = scratch.Take<typename Fragment::Stats>(lines.outer * slices);
  launch(tuning.block_threads, 1, slice_length, RowPhase::kMeasureSlices, of_slices);
  launch(tuning.block_threads, 1, slice_length, RowPhase::kWriteSlices, of_slices);
}

template <typename Fragment, typename T>
void LaunchColumns(const GpuContext& context, const SoftmaxTuning& tuning, SoftmaxLines lines,
                   bool log, SoftmaxArrays<T> arrays) {
  const int64_t side_by_side = PowerOfTwoFrom(std::min<int64_t>(lines.inner, context.warp_size()));
  const int64_t down = std::min(PowerOfTwoFrom(CeilDiv(lines.length, Fragment::kPacks)),
                                tuning.column_threads / side_by_side);
  const int64_t across = std::max(side_by_side, tuning.block_threads / down);
  gpu::Launch(context, SoftmaxColumns<Fragment>,
              gpu::LimitBlocks(context, CeilDiv(lines.outer * lines.inner, across)), {across, down},
              0, log, arrays, lines);
}

// Fragment is ForwardFragment, with no `dy`, or BackwardFragment.
template <template <typename, int> typename Fragment>
void LaunchSoftmax(const GpuContext& context, const SoftmaxTuning& tuning, SoftmaxLines lines,
                   bool log, const Tensor& in, const Tensor* dy, Tensor* out) {
  VisitGpuFloat(in.dtype(), [&]<typename T>() {
    constexpr int kPack = gpu::kPackSize<T>;
    const SoftmaxArrays<T> arrays{in.data<T>(), DataOrNull<T>(dy), out->data<T>()};
    if (lines.inner > 1) {
      LaunchColumns<Fragment<T, 1>>(context, tuning, lines, log, arrays);
    } else if (gpu::CanPack<kPack>(arrays.in, lines.length) && gpu::CanPack<kPack>(arrays.dy) &&
               gpu::CanPack<kPack>(arrays.out)) {
      LaunchRows<Fragment<T, kPack>>(context, tuning, lines, log, arrays);
    } else {
      LaunchRows<Fragment<T, 1>>(context, tuning, lines, log, arrays);
    }
  });
}

}  // namespace scull::math::detail
