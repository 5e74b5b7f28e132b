// Internal: the microkernels of im2col.
#pragma once

#include <cstdint>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// Lines of consecutive windows, and the pixel of each. Distances are in elements.
struct WindowLines {
  int64_t lines;
  int64_t length;
  int64_t window_stride;  // from line to line
  int64_t pixel_stride;   // the same
  int64_t pixel_step;     // within a line
};

template <typename T>
struct Im2ColKernels {
  // windows = pixels. It may also write to the windows between the lines.
  void (*read)(const WindowLines& block, const T* pixels, T* windows);
  // pixels += windows.
  void (*add)(const WindowLines& block, const T* windows, T* pixels);
  void (*zero)(T* pixels, int64_t count, int64_t step);
  // Cuts row i into vectors, the last one padded with zeros. Vector j goes to
  // panels + j * panel_stride + i * row_stride. `keep` may be null; if not, it has a 0 for each
  // column that is to be replaced by zeros, and a 1 for the others.
  void (*to_panels)(Matrix<const T> rows, const T* keep, T* panels, int64_t panel_stride,
                    int64_t row_stride);

  static const Im2ColKernels& For(Isa isa);
};

}  // namespace scull::math::jit
