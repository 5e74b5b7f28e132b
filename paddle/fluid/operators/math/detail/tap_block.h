// Internal: what one tap reads of a plane, as a block of whole lines.
#pragma once

#include <algorithm>

#include "paddle/fluid/operators/math/detail/im2col.h"
#include "paddle/fluid/operators/math/jit/im2col_kernels.h"

namespace scull::math::detail {

// Windows in which a tap reads the image, and not its padding.
struct TapBlock {
  bool empty() const { return lines.lines == 0; }

  int64_t first_pixel = 0;  // in elements from the channel's start
  int64_t first_window = 0;
  jit::WindowLines lines = {};
};

// The block of the windows `down` x `across`, in all of which the tap reads the image.
inline TapBlock BlockOf(const WindowAxis& y, const WindowAxis& x, int tap_y, int tap_x,
                        IndexRange down, IndexRange across) {
  if (down.size() == 0 || across.size() == 0) return {};
  return {y.Pixel(down.begin, tap_y) * y.step + x.Pixel(across.begin, tap_x) * x.step,
          int64_t{down.begin} * x.windows + across.begin,
          {down.size(), across.size(), x.windows, y.stride * y.step, x.stride * x.step}};
}

// Calls `body(tap, block)` for each tap, with those of the windows in `window_lines` that read one
// of `pixel_lines`.
template <typename Body>
void ForEachTapBlock(const WindowAxis& y, const WindowAxis& x, IndexRange window_lines,
                     IndexRange pixel_lines, const Body& body) {
  for (int tap_y = 0, tap = 0; tap_y < y.kernel; ++tap_y) {
    const IndexRange down = y.WindowsReading(pixel_lines, tap_y, window_lines);
    for (int tap_x = 0; tap_x < x.kernel; ++tap_x, ++tap) {
      const IndexRange across = x.WindowsReading({0, x.size}, tap_x, {0, x.windows});
      body(tap, BlockOf(y, x, tap_y, tap_x, down, across));
    }
  }
}

// Writes the windows of `run`: the block's with their pixels, and those around it with zeros.
template <typename T>
void ReadTapBlock(const jit::Im2ColKernels<T>& kernels, const TapBlock& block, IndexRange run,
                  const T* pixels, T* windows) {
  if (block.empty()) return std::fill(windows + run.begin, windows + run.end, T{});
  const jit::WindowLines& lines = block.lines;
  T* const first = windows + block.first_window;
  T* const last = first + (lines.lines - 1) * lines.window_stride;
  kernels.read(lines, pixels + block.first_pixel, first);
  std::fill(windows + run.begin, first, T{});
  std::fill(last + lines.length, windows + run.end, T{});
  // The margins between the lines are narrow, so they go column by column.
  for (int64_t column = lines.length; column < lines.window_stride; ++column) {
    for (T* line = first; line != last; line += lines.window_stride) line[column] = 0;
  }
}

}  // namespace scull::math::detail
