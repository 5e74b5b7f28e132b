// Internal: vol2col on the CPU, for one tap and a band of consecutive windows at a time.
#pragma once

#include <algorithm>

#include "paddle/fluid/operators/math/detail/tap_block.h"
#include "paddle/fluid/operators/math/detail/vol2col.h"

namespace scull::math::detail {

// Each method works on the calling thread. `volume` points at the first channel that it moves, and
// the matrix has the band's windows alone.
template <typename T>
class VolumeTaps {
 public:
  VolumeTaps(const CpuContext& context, const VolumeWindows& g)
      : g_(g), kernels_(jit::Get<jit::Im2ColKernels<T>>(context)) {}

  // With a row for each channel, for volumes in either layout.
  void ReadColumns(int tap, IndexRange band, const T* volume, Matrix<T> to) const {
    ForEachRun(tap, band, [&](IndexRange run, const TapBlock& block) {
      for (int64_t row = 0; row < to.rows; ++row) {
        ReadTapBlock(kernels_, block, run, volume + row * g_.channel_step(), to[row]);
      }
    });
  }
  void AddColumns(int tap, IndexRange band, Matrix<const T> from, T* volume) const {
    ForEachRun(tap, band, [&](IndexRange /*run*/, const TapBlock& block) {
      for (int64_t row = 0; row < from.rows; ++row) {
        kernels_.add(block.lines, from[row] + block.first_window,
                     volume + row * g_.channel_step() + block.first_pixel);
      }
    });
  }

  // Where the volumes are planar and have a window for each pixel, a tap reads the pixels in order.
  bool shifts() const {
    const auto same = [](const WindowAxis& axis) {
      return axis.stride == 1 && axis.windows == axis.size;
    };
    return !g_.channels_last && same(g_.z) && same(g_.y) && same(g_.x);
  }
  // Then window i reads pixel i plus the result, if `keep` becomes 1 for it and not 0.
  int64_t Shift(int tap, IndexRange band, T* keep) const {
    int64_t shift = 0;
    std::fill_n(keep, band.size(), T{0});
    ForEachRun(tap, band, [&](IndexRange /*run*/, const TapBlock& block) {
      if (!block.empty()) shift = block.first_pixel - block.first_window - band.begin;
      for (int64_t line = 0; line < block.lines.lines; ++line) {
        std::fill_n(keep + block.first_window + line * g_.x.windows, block.lines.length, T{1});
      }
    });
    return shift;
  }

  // With a row for each window, for volumes whose channels are last.
  void ReadRows(int tap, IndexRange band, const T* volume, Matrix<T> to) const {
    ForEachRun(tap, band, [&](IndexRange run, const TapBlock& block) {
      const jit::WindowLines& lines = block.lines;
      int64_t row = run.begin;
      const auto zero_until = [&](int64_t end) {
        for (; row < end; ++row) std::fill_n(to[row], to.columns, T{});
      };
      for (int64_t line = 0; line < lines.lines; ++line) {
        zero_until(block.first_window + line * lines.window_stride);
        const T* pixels = volume + block.first_pixel + line * lines.pixel_stride;
        for (int64_t i = 0; i < lines.length; ++i) {
          std::copy_n(pixels + i * lines.pixel_step, to.columns, to[row++]);
        }
      }
      zero_until(run.end);
    });
  }
  void AddRows(int tap, IndexRange band, Matrix<const T> from, T* volume) const {
    ForEachRun(tap, band, [&](IndexRange /*run*/, const TapBlock& block) {
      const jit::WindowLines& lines = block.lines;
      for (int64_t line = 0; line < lines.lines; ++line) {
        kernels_.add({lines.length, from.columns, from.stride, lines.pixel_step, 1},
                     from[block.first_window + line * lines.window_stride],
                     volume + block.first_pixel + line * lines.pixel_stride);
      }
    });
  }

 private:
  // Cuts the band into runs that are whole lines of one slice, or else part of a line. Calls
  // `body(run, block)`, in both of which windows count from the band's start.
  template <typename Body>
  void ForEachRun(int tap, IndexRange band, const Body& body) const {
    const WindowAxis& y = g_.y;
    const WindowAxis& x = g_.x;
    const int tap_x = tap % x.kernel;
    const int tap_y = tap / x.kernel % y.kernel;
    const int tap_z = tap / x.kernel / y.kernel;
    for (int window = band.begin; window < band.end;) {
      const int left = window % x.windows;
      const int top = window / x.windows % y.windows;
      const int slice = window / x.windows / y.windows;
      const int width = std::min(x.windows - left, band.end - window);
      const int height =
          width < x.windows ? 1 : std::min(y.windows - top, (band.end - window) / width);
      const int depth = g_.z.Pixel(slice, tap_z);
      TapBlock block;
      if (g_.z.Contains(depth)) {
        block =
            BlockOf(y, x, tap_y, tap_x, y.WindowsReading({0, y.size}, tap_y, {top, top + height}),
                    x.WindowsReading({0, x.size}, tap_x, {left, left + width}));
      }
      if (!block.empty()) {
        block.first_pixel += depth * g_.z.step;
        block.first_window += int64_t{slice} * y.windows * x.windows - band.begin;
      }
      const int first = window - band.begin;
      body(IndexRange{first, first + width * height}, block);
      window += width * height;
    }
  }

  const VolumeWindows& g_;
  const jit::Im2ColKernels<T>& kernels_;
};

}  // namespace scull::math::detail
