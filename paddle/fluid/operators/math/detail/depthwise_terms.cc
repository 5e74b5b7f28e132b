// The depthwise convolution and its gradients on the CPU, tap by tap. All three multiply two of
// pixel, weight and window, and add to the third. Vectors run along the lines of a plane, or along
// the channels where those are last.
#include <algorithm>
#include <numeric>

#include "paddle/fluid/operators/math/detail/axis_sum.h"
#include "paddle/fluid/operators/math/detail/depthwise_conv.h"
#include "paddle/fluid/operators/math/detail/tap_block.h"
#include "paddle/fluid/operators/math/jit/depthwise_conv_kernels.h"

namespace scull::math::detail {
namespace {

struct Offsets2d {
  template <typename T>
  jit::SteppedRows<T> In(T* data) const {
    return {data + first, stride, step};
  }

  int64_t first;
  int64_t stride;
  int64_t step;
};

// A block of the terms of one tap.
struct Terms {
  int64_t rows;
  int64_t length;
  Offsets2d pixels;
  Offsets2d weights;
  Offsets2d windows;
};

using TermVisitor = FunctionRef<void(const Terms&)>;

// Those of one plane of x.
void ForEachPlaneTerms(const DepthwiseGeometry& g, int64_t plane, TermVisitor visit) {
  ForEachTapBlock(g.y, g.x, {0, g.y.windows}, {0, g.y.size}, [&](int tap, const TapBlock& block) {
    if (block.empty()) return;
    const jit::WindowLines& lines = block.lines;
    for (int64_t i = plane * g.multiplier(); i < (plane + 1) * g.multiplier(); ++i) {
      visit({lines.lines,
             lines.length,
             {plane * g.pixels() + block.first_pixel, lines.pixel_stride, lines.pixel_step},
             {g.Weight(i % g.outputs, tap), 0, 0},
             {i * g.windows() + block.first_window, lines.window_stride, 1}});
    }
  });
}

enum class Side { kPixels, kWindows };

// Where the channels are last, those of one line of x or of y, counted through all images.
void ForEachLineTerms(const DepthwiseGeometry& g, Side side, int64_t line, TermVisitor visit) {
  IndexRange windows = {0, g.y.windows};
  IndexRange pixels = {0, g.y.size};
  IndexRange& chosen = side == Side::kWindows ? windows : pixels;
  const int64_t image = line / chosen.end;
  const auto within = static_cast<int>(line % chosen.end);
  chosen = {within, within + 1};
  const int64_t multiplier = g.multiplier();
  ForEachTapBlock(g.y, g.x, windows, pixels, [&](int tap, const TapBlock& block) {
    if (block.empty()) return;
    for (int64_t i = 0; i < multiplier; ++i) {
      visit({block.lines.length,
             g.channels,
             {image * g.image_size() + block.first_pixel, block.lines.pixel_step, 1},
             {g.Weight(i, tap), 0, multiplier},
             {(image * g.windows() + block.first_window) * g.outputs + i, g.outputs, multiplier}});
    }
  });
}

int64_t TotalCost(const DepthwiseGeometry& g) {
  return g.images * g.outputs * g.windows() * (1 + int64_t{g.taps()} / 2);
}

// Computes y from x, or dx from dy: `side` is that of the result.
template <typename T>
void SumTerms(const CpuContext& context, const DepthwiseGeometry& g, Side side, const T* weights,
              const T* from, Tensor* result) {
  const auto& kernels = jit::Get<jit::DepthwiseConvKernels<T>>(context);
  const bool forward = side == Side::kWindows;
  T* to = result->data<T>();
  const auto add = [&](const Terms& terms) {
    kernels.multiply_add(terms.rows, terms.length, terms.weights.In(weights),
                         (forward ? terms.pixels : terms.windows).In(from),
                         (forward ? terms.windows : terms.pixels).In(to));
  };
  const int64_t lines = forward ? g.y.windows : g.y.size;
  const int64_t items = g.images * (g.channels_last ? lines : g.channels);
  const int64_t item_size = result->numel() / items;
  context.ParallelFor(items, CeilDiv(TotalCost(g), items), [&](int64_t begin, int64_t end) {
    for (int64_t item = begin; item < end; ++item) {
      std::fill_n(to + item * item_size, item_size, T{});
      if (g.channels_last) {
        ForEachLineTerms(g, side, item, add);
      } else {
        ForEachPlaneTerms(g, item, add);
      }
    }
  });
}

// A row of `sums` for each image. A block is summed down its columns, and those in float64.
template <typename T>
void SumPlaneProducts(const CpuContext& context, const DepthwiseGeometry& g, const T* x,
                      const T* dy, Matrix<T> sums) {
  constexpr int64_t kColumns = 256;
  const auto& kernels = jit::Get<jit::DepthwiseConvKernels<T>>(context);
  const int64_t planes = g.images * g.channels;
  const int64_t plane_weights = int64_t{g.multiplier()} * g.taps();
  context.ParallelFor(planes, CeilDiv(TotalCost(g), planes), [&](int64_t begin, int64_t end) {
    for (int64_t plane = begin; plane < end; ++plane) {
      std::fill_n(sums.data + plane * plane_weights, plane_weights, T{});
      ForEachPlaneTerms(g, plane, [&](const Terms& terms) {
        double sum = 0;
        for (int64_t first = 0; first < terms.length; first += kColumns) {
          const int64_t count = std::min(kColumns, terms.length - first);
          T columns[kColumns];
          std::fill_n(columns, count, T{});
          kernels.multiply_add(terms.rows, count, terms.windows.In(dy + first),
                               terms.pixels.In(x + first * terms.pixels.step), {columns, 0, 1});
          sum = std::accumulate(columns, columns + count, sum);
        }
        sums[plane / g.channels][terms.weights.first] = static_cast<T>(sum);
      });
    }
  });
}

// The lines of y are dealt out to the rows of `sums`.
template <typename T>
void SumLineProducts(const CpuContext& context, const DepthwiseGeometry& g, const T* x, const T* dy,
                     Matrix<T> sums) {
  const auto& kernels = jit::Get<jit::DepthwiseConvKernels<T>>(context);
  const int64_t lines = g.images * g.y.windows;
  context.ParallelFor(sums.rows, CeilDiv(TotalCost(g), sums.rows), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      std::fill_n(sums[row], sums.columns, T{});
      for (int64_t line = PartStart(lines, sums.rows, row);
           line < PartStart(lines, sums.rows, row + 1); ++line) {
        ForEachLineTerms(g, Side::kWindows, line, [&](const Terms& terms) {
          kernels.multiply_add(terms.rows, terms.length, terms.windows.In(dy), terms.pixels.In(x),
                               terms.weights.In(sums[row]));
        });
      }
    }
  });
}

}  // namespace

void DepthwiseConv(const CpuContext& context, const DepthwiseGeometry& g, const Tensor& x,
                   const Tensor& weights, Tensor* y) {
  if (!g.channels_last && ConvolvePaddedPlanes(context, g, x, weights, y)) return;
  VisitFloat(x.dtype(), [&]<typename T>() {
    SumTerms(context, g, Side::kWindows, weights.data<T>(), x.data<T>(), y);
  });
}

void DepthwiseInputGrad(const CpuContext& context, const DepthwiseGeometry& g, const Tensor& dy,
                        const Tensor& weights, Tensor* dx) {
  VisitFloat(dy.dtype(), [&]<typename T>() {
    SumTerms(context, g, Side::kPixels, weights.data<T>(), dy.data<T>(), dx);
  });
}

void DepthwiseFilterGrad(const CpuContext& context, const DepthwiseGeometry& g, const Tensor& x,
                         const Tensor& dy, Tensor* dweights) {
  constexpr int64_t kMostLineSums = 128;
  const int64_t rows = g.channels_last ? std::min(g.images * g.y.windows, kMostLineSums) : g.images;
  Scratch scratch(context);
  Tensor sums(scratch.allocator());
  sums.Resize(context, x.dtype(), {rows, dweights->numel()});
  VisitFloat(x.dtype(), [&]<typename T>() {
    const auto run = g.channels_last ? SumLineProducts<T> : SumPlaneProducts<T>;
    run(context, g, x.data<T>(), dy.data<T>(), sums.matrix<T>());
  });
  SumAxis(context, {.count = rows, .inner = dweights->numel()}, sums, dweights);
}

}  // namespace scull::math::detail
