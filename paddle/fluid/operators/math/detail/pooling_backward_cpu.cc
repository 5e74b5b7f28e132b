// What the gradient of pooling needs on the CPU: where each maximum lies, and the scatter back.
#include <algorithm>

#include "paddle/fluid/operators/math/detail/pooling.h"
#include "paddle/fluid/operators/math/jit/vec_kernels.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math::detail {
namespace {

// One thread scatters to this many channels of a plane, so no two write the same element.
constexpr int64_t kBandChannels = 32;

const Interval* TabulateWindows(const PoolAxis& axis, Scratch& scratch) {
  auto* const windows = scratch.Take<Interval>(axis.out);
  for (int64_t o = 0; o < axis.out; ++o) windows[o] = axis.Window(o);
  return windows;
}

// Calls `visit(position)` with the start of each input row that a window touches, the last first.
template <typename Visit>
void ForEachRowBackwards(const PoolGeometry& g, const PoolWindow& at, const Visit& visit) {
  for (int64_t d = at.depth.end - 1; d >= at.depth.begin; --d) {
    for (int64_t h = at.height.end - 1; h >= at.height.begin; --h) visit(g.Position(d, h, 0));
  }
}

// For one channel of a row of windows. Going backwards, the last match is the first maximum.
template <typename T>
void LocateInRow(Matrix<const T> x, int64_t start, const Interval* windows, Matrix<const T> maxima,
                 Matrix<int32_t> index) {
  for (int64_t o = 0; o < maxima.rows; ++o) {
    const T maximum = *maxima[o];
    int32_t found = *index[o];
    for (int64_t at = start + windows[o].end - 1; at >= start + windows[o].begin; --at) {
      const T value = *x[at];
      // NOLINTNEXTLINE(misc-redundant-expression): a test for NaN
      const bool matches = maximum == maximum ? value >= maximum : value != value;
      // A mask, because a branch here would mispredict.
      found += (static_cast<int32_t>(at) - found) & -static_cast<int32_t>(matches);
    }
    *index[o] = found;
  }
}

// Some channels of one plane of both gradients.
template <typename T>
struct Scatter {
  void Clear() const {
    if (dx.stride == dx.columns) {
      std::fill_n(dx.data, dx.rows * dx.columns, T{0});
      return;
    }
    for (int64_t pixel = 0; pixel < dx.rows; ++pixel) std::fill_n(dx[pixel], dx.columns, T{0});
  }

  void ToMaxima(const int32_t* index) const {
    for (int64_t pixel = 0; pixel < dout.rows; ++pixel) {
      for (int64_t c = 0; c < dx.columns; ++c) {
        const int64_t position = index[pixel * g.channels + c];
        if (position >= 0 && position < dx.rows) dx[position][c] += dout[pixel][c];
      }
    }
  }

  // A row of windows is spread along `line` once, which is then added to each row that they hold.
  void Evenly(const jit::VecKernels<T>& kernels, const Interval* windows, Matrix<T> line) const {
    for (int64_t first = 0; first < dout.rows; first += g.width.out) {
      const PoolWindow at(g, first);
      std::fill_n(line.data, line.rows * line.columns, T{0});
      const auto rows = static_cast<T>(g.depth.Count(at.od) * g.height.Count(at.oh));
      for (int64_t c = 0; c < line.columns; ++c) {
        for (int64_t o = 0; o < g.width.out; ++o) {
          const T share = dout[first + o][c] / (rows * static_cast<T>(g.width.Count(o)));
          for (int64_t w = windows[o].begin; w < windows[o].end; ++w) line[w][c] += share;
        }
      }
      const int64_t run = dx.stride == dx.columns ? line.rows : 1;
      ForEachRowBackwards(g, at, [&](int64_t start) {
        for (int64_t w = 0; w < line.rows; w += run) {
          kernels.add(dx[start + w], line[w], dx[start + w], run * line.columns);
        }
      });
    }
  }

  const PoolGeometry& g;
  Matrix<const T> dout;
  Matrix<T> dx;
};

}  // namespace

void LocateMaxima(const CpuContext& context, const PoolGeometry& g, const Tensor& x,
                  const Tensor& maxima, int32_t* index) {
  Scratch scratch(context);
  const Interval* const windows = TabulateWindows(g.width, scratch);
  VisitFloat(x.dtype(), [&]<typename T>() {
    const Matrix<const T> pixels = Pixels(x.matrix<T>(), g.channels);
    const Matrix<const T> wanted = Pixels(maxima.matrix<T>(), g.channels);
    const int64_t rows = wanted.rows / g.width.out;
    context.ParallelFor(
        rows, 4 * (x.numel() + maxima.numel()) / rows, [&](int64_t begin, int64_t end) {
          for (int64_t first = begin * g.width.out; first < end * g.width.out;
               first += g.width.out) {
            const PoolWindow at(g, first);
            const Matrix<int32_t> found = {index + first * g.channels, g.width.out, g.channels,
                                           g.channels};
            std::fill_n(found.data, found.rows * found.columns, -1);
            ForEachRowBackwards(g, at, [&](int64_t start) {
              for (int64_t c = 0; c < g.channels; ++c) {
                LocateInRow(pixels.Rows(at.plane_start, g.in_pixels()).Columns(c, 1), start,
                            windows, wanted.Rows(first, g.width.out).Columns(c, 1),
                            found.Columns(c, 1));
              }
            });
          }
        });
  });
}

void PoolGrad(const CpuContext& context, const PoolGeometry& g, const int32_t* index,
              const Tensor& dout, Tensor* dx) {
  Scratch tables(context);
  const Interval* const windows = TabulateWindows(g.width, tables);
  VisitFloat(dout.dtype(), [&]<typename T>() {
    const auto& kernels = jit::Get<jit::VecKernels<T>>(context);
    const Matrix<const T> from = Pixels(dout.matrix<T>(), g.channels);
    const Matrix<T> to = Pixels(dx->matrix<T>(), g.channels);
    const int64_t bands = CeilDiv(g.channels, kBandChannels);
    const int64_t widest = std::min(g.channels, kBandChannels);
    const int64_t cost = (g.in_pixels() + g.out_pixels()) * widest;
    context.ParallelFor(g.planes * bands, cost, [&](int64_t begin, int64_t end) {
      Scratch scratch(context);
      T* const line = scratch.Take<T>(g.width.in * widest);
      for (int64_t item = begin; item < end; ++item) {
        int64_t plane = item;
        const int64_t first = PopCoordinate(plane, bands) * kBandChannels;
        const int64_t count = std::min(kBandChannels, g.channels - first);
        const Scatter<T> scatter = {
            g, from.Rows(plane * g.out_pixels(), g.out_pixels()).Columns(first, count),
            to.Rows(plane * g.in_pixels(), g.in_pixels()).Columns(first, count)};
        scatter.Clear();
        if (index != nullptr) {
          scatter.ToMaxima(index + plane * g.out_pixels() * g.channels + first);
        } else {
          scatter.Evenly(kernels, windows, {line, g.width.in, count, count});
        }
      }
    });
  });
}

}  // namespace scull::math::detail
