// Internal: ColumnFormat::kCfo on the CPU.
//
// What one tap reads of one channel is a shifted and strided copy of its plane. So the work is done
// tap by tap in whole lines, with no test for each element.
#pragma once

#include <algorithm>

#include "paddle/fluid/operators/math/detail/im2col.h"
#include "paddle/fluid/operators/math/detail/parallel_runs.h"
#include "paddle/fluid/operators/math/detail/tap_block.h"

namespace scull::math::detail {

// Cuts each image's `lines` into bands that stay in the first-level cache while all the taps pass
// over them, and calls `body(image, band, channels)` in parallel. Lines lie `line_step` apart.
template <typename Body>
void ForEachBand(const CpuContext& context, const WindowGeometry& geometry, int lines,
                 int64_t line_step, const Body& body) {
  constexpr int64_t kBandElements = 4096;
  const int64_t most_lines = CeilDiv(kBandElements, std::max<int64_t>(line_step, 1));
  const int64_t bands = CeilDiv(lines, most_lines);
  const int64_t cost = int64_t{2} * geometry.taps() * geometry.most_windows / bands;
  const auto run = [&](int64_t index, int64_t first_channel, int64_t end_channel) {
    const int64_t band = index % bands;
    body(index / bands,
         IndexRange{static_cast<int>(PartStart(lines, bands, band)),
                    static_cast<int>(PartStart(lines, bands, band + 1))},
         IndexRange{static_cast<int>(first_channel), static_cast<int>(end_channel)});
  };
  ParallelForRuns(context, geometry.images * bands, geometry.channels, cost, run);
}

template <typename T>
void ImagesToCfo(const CpuContext& context, const WindowGeometry& geometry, const T* images,
                 T* columns) {
  const auto& kernels = jit::Get<jit::Im2ColKernels<T>>(context);
  const WindowAxis& y = geometry.y;
  const int width = geometry.x.windows;
  const int64_t channel_size = int64_t{geometry.taps()} * geometry.most_windows;
  const auto copy = [&](int64_t image, IndexRange band, IndexRange channels) {
    for (int channel = channels.begin; channel < channels.end; ++channel) {
      const int64_t from = image * geometry.image_size() + channel * geometry.channel_step;
      T* to = columns + (image * geometry.channels + channel) * channel_size;
      ForEachTapBlock(y, geometry.x, band, {0, y.size}, [&](int tap, const TapBlock& block) {
        ReadTapBlock(kernels, block, {band.begin * width, band.end * width}, images + from,
                     to + tap * geometry.most_windows);
      });
    }
  };
  ForEachBand(context, geometry, y.windows, y.stride * y.step, copy);
}

// A task owns a band of pixels and collects their terms, so no two write to the same one.
template <typename T>
void CfoToImages(const CpuContext& context, const WindowGeometry& geometry, const T* columns,
                 T* images) {
  const auto& kernels = jit::Get<jit::Im2ColKernels<T>>(context);
  const WindowAxis& y = geometry.y;
  const WindowAxis& x = geometry.x;
  const int64_t channel_size = int64_t{geometry.taps()} * geometry.most_windows;
  const auto sum = [&](int64_t image, IndexRange band, IndexRange channels) {
    for (int channel = channels.begin; channel < channels.end; ++channel) {
      const T* from = columns + (image * geometry.channels + channel) * channel_size;
      T* to = images + image * geometry.image_size() + channel * geometry.channel_step;
      kernels.zero(to + band.begin * y.step, int64_t{band.size()} * x.size, x.step);
      ForEachTapBlock(y, x, {0, y.windows}, band, [&](int tap, const TapBlock& block) {
        if (block.empty()) return;
        kernels.add(block.lines, from + tap * geometry.most_windows + block.first_window,
                    to + block.first_pixel);
      });
    }
  };
  ForEachBand(context, geometry, y.size, y.step, sum);
}

}  // namespace scull::math::detail
