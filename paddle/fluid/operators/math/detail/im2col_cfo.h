// Internal: ColumnFormat::kCfo on the CPU.
//
// What one tap reads of one channel is a shifted and strided copy of its plane. So the work is done
// tap by tap in whole lines, with no test for each element.
#pragma once

#include <algorithm>

#include "paddle/fluid/operators/math/detail/im2col.h"
#include "paddle/fluid/operators/math/detail/parallel_runs.h"
#include "paddle/fluid/operators/math/jit/im2col_kernels.h"

namespace scull::math::detail {

// Cuts each image's `lines` into bands that stay in the first-level cache while all the taps pass
// over them, and calls `body(image, band, channels)` in parallel. A line spans `line_step`
// elements.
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

// The windows in which a tap reads the image, and not its padding.
struct TapBlock {
  bool empty() const { return down.size() == 0 || across.size() == 0; }

  IndexRange down;
  IndexRange across;
  int64_t first_pixel;   // in elements from the channel's start
  int64_t first_window;  // the same in the columns
  jit::WindowLines lines;
};

// Calls `body(tap, block)` for each tap, with those of the windows in `window_lines` that read one
// of `pixel_lines`.
template <typename Body>
void ForEachTapBlock(const WindowGeometry& geometry, IndexRange window_lines,
                     IndexRange pixel_lines, const Body& body) {
  const WindowAxis& y = geometry.y;
  const WindowAxis& x = geometry.x;
  for (int tap_y = 0, tap = 0; tap_y < y.kernel; ++tap_y) {
    TapBlock block = {.down = y.WindowsReading(pixel_lines, tap_y, window_lines)};
    for (int tap_x = 0; tap_x < x.kernel; ++tap_x, ++tap) {
      block.across = x.WindowsReading({0, x.size}, tap_x, {0, x.windows});
      if (!block.empty()) {
        block.first_pixel =
            y.Pixel(block.down.begin, tap_y) * y.step + x.Pixel(block.across.begin, tap_x) * x.step;
        block.first_window = int64_t{tap} * geometry.most_windows +
                             int64_t{block.down.begin} * x.windows + block.across.begin;
        block.lines = {block.down.size(), block.across.size(), x.windows, y.stride * y.step,
                       x.stride * x.step};
      }
      body(tap, block);
    }
  }
}

// Zeroes the lines of `band` in one tap's plane of windows, but for `block`.
template <typename T>
void ZeroAround(const TapBlock& block, IndexRange band, Matrix<T> plane) {
  if (block.empty()) return std::fill(plane[band.begin], plane[band.end], T{});
  std::fill(plane[band.begin], plane[block.down.begin], T{});
  std::fill(plane[block.down.end], plane[band.end], T{});
  // The margins are narrow, so they go column by column.
  for (const IndexRange margin : {IndexRange{0, block.across.begin},
                                  IndexRange{block.across.end, static_cast<int>(plane.columns)}}) {
    for (int column = margin.begin; column < margin.end; ++column) {
      for (int line = block.down.begin; line < block.down.end; ++line) plane[line][column] = 0;
    }
  }
}

template <typename T>
void ImagesToCfo(const CpuContext& context, const WindowGeometry& geometry, const T* images,
                 T* columns) {
  const auto& kernels = jit::Get<jit::Im2ColKernels<T>>(context);
  const WindowAxis& y = geometry.y;
  const int64_t width = geometry.x.windows;
  const int64_t channel_size = int64_t{geometry.taps()} * geometry.most_windows;
  const auto copy = [&](int64_t image, IndexRange band, IndexRange channels) {
    for (int channel = channels.begin; channel < channels.end; ++channel) {
      const int64_t from = image * geometry.image_size() + channel * geometry.channel_step;
      T* to = columns + (image * geometry.channels + channel) * channel_size;
      ForEachTapBlock(geometry, band, {0, y.size}, [&](int64_t tap, const TapBlock& block) {
        if (!block.empty()) {
          kernels.read(block.lines, images + from + block.first_pixel, to + block.first_window);
        }
        ZeroAround<T>(block, band, {to + tap * geometry.most_windows, y.windows, width, width});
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
      ForEachTapBlock(geometry, {0, y.windows}, band, [&](int /*tap*/, const TapBlock& block) {
        if (block.empty()) return;
        kernels.add(block.lines, from + block.first_window, to + block.first_pixel);
      });
    }
  };
  ForEachBand(context, geometry, y.size, y.step, sum);
}

}  // namespace scull::math::detail
