// Internal: ColumnFormat::kOcf on the CPU.
//
// A window's runs of pixels are too short for vectors. So its row is walked in one flat loop, with
// a table of each element's distance from the window's corner.
#pragma once

#include <algorithm>

#include "paddle/fluid/operators/math/detail/im2col.h"
#include "paddle/fluid/operators/math/detail/parallel_runs.h"

namespace scull::math::detail {

class WindowWalker {
 public:
  WindowWalker(const WindowGeometry& geometry, Scratch& scratch)
      : y_(geometry.y), x_(geometry.x), table_(scratch.TakeHost<int64_t>(geometry.window_size())) {
    int64_t* entry = table_.data();
    for (int channel = 0; channel < geometry.channels; ++channel) {
      for (int64_t tap_y = 0; tap_y < y_.kernel; ++tap_y) {
        for (int64_t tap_x = 0; tap_x < x_.kernel; ++tap_x) {
          *entry++ = channel * geometry.channel_step + tap_y * y_.dilation * y_.step +
                     tap_x * x_.dilation * x_.step;
        }
      }
    }
  }

  // Calls `visit(element, pixel)` for each element of the window at (`down`, `across`) that reads
  // one of `lines`. `pixel` counts elements from the image's start. If that leaves any out, it
  // calls `clipped()` first.
  template <typename Clipped, typename Visit>
  void Walk(int down, int across, IndexRange lines, const Clipped& clipped,
            const Visit& visit) const {
    const int top = y_.Pixel(down, 0);
    const int left = x_.Pixel(across, 0);
    const int64_t corner = top * y_.step + left * x_.step;
    const int64_t size = std::ssize(table_);
    if (top >= lines.begin && y_.Pixel(down, y_.kernel - 1) < lines.end && left >= 0 &&
        x_.Pixel(across, x_.kernel - 1) < x_.size) {
#pragma GCC unroll 4
      for (int64_t element = 0; element < size; ++element) visit(element, corner + table_[element]);
      return;
    }

    clipped();
    const IndexRange taps_y = y_.TapsReading(lines, down);
    const IndexRange taps_x = x_.TapsReading({0, x_.size}, across);
    const int taps = y_.kernel * x_.kernel;
    for (int tap_y = taps_y.begin; tap_y < taps_y.end; ++tap_y) {
      for (int tap_x = taps_x.begin; tap_x < taps_x.end; ++tap_x) {
        for (int64_t element = tap_y * x_.kernel + tap_x; element < size; element += taps) {
          visit(element, corner + table_[element]);
        }
      }
    }
  }

 private:
  WindowAxis y_;
  WindowAxis x_;
  std::span<int64_t> table_;
};

template <typename T>
void ImagesToOcf(const CpuContext& context, const WindowGeometry& geometry, const T* images,
                 T* columns) {
  Scratch scratch(context);
  const WindowWalker walker(geometry, scratch);
  const int64_t size = geometry.window_size();
  const auto copy = [&](int64_t image, int64_t begin, int64_t end) {
    const WindowGrid grid = geometry.GridOf(image);
    const T* from = images + image * geometry.image_size();
    end = std::min(end, int64_t{grid.height} * grid.width);
    for (int window = static_cast<int>(begin); window < end; ++window) {
      T* row = columns + (grid.first + window) * size;
      walker.Walk(
          window / grid.width, window % grid.width, {0, geometry.y.size},
          [&] { std::fill_n(row, size, T{}); },
          [&](int64_t element, int64_t pixel) { row[element] = from[pixel]; });
    }
  };
  ParallelForRuns(context, geometry.images, geometry.most_windows, 2 * size, copy);
}

// A task owns some lines of an image and collects their terms. A pixel gets those in the order of
// the windows, wherever the lines are cut.
template <typename T>
void OcfToImages(const CpuContext& context, const WindowGeometry& geometry, const T* columns,
                 T* images) {
  Scratch scratch(context);
  const WindowWalker walker(geometry, scratch);
  const WindowAxis& y = geometry.y;
  const int64_t size = geometry.window_size();
  const auto sum = [&](int64_t image, int64_t begin, int64_t end) {
    T* to = images + image * geometry.image_size();
    for (int64_t plane = 0; plane < geometry.image_size(); plane += y.size * y.step) {
      std::fill(to + plane + begin * y.step, to + plane + end * y.step, T{});
    }
    const WindowGrid grid = geometry.GridOf(image);
    const IndexRange lines = {static_cast<int>(begin), static_cast<int>(end)};
    for (int down = 0; down < grid.height; ++down) {
      if (y.TapsReading(lines, down).size() == 0) continue;
      for (int across = 0; across < grid.width; ++across) {
        const T* row = columns + (grid.first + int64_t{down} * grid.width + across) * size;
        walker.Walk(
            down, across, lines, [] {},
            [&](int64_t element, int64_t pixel) { to[pixel] += row[element]; });
      }
    }
  };
  ParallelForRuns(context, geometry.images, y.size, size * geometry.most_windows / y.size * 2, sum);
}

}  // namespace scull::math::detail
