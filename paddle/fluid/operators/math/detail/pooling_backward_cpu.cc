// What the gradient of pooling needs on the CPU: where each maximum lies, and the scatter back.
#include <algorithm>

#include "paddle/fluid/operators/math/detail/parallel_runs.h"
#include "paddle/fluid/operators/math/detail/pooling.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math::detail {
namespace {

// One thread scatters to this many channels of a plane, so no two write the same element.
constexpr int64_t kBandChannels = 32;

// Calls `visit(position)` for the pixels of a window, in row-major order.
template <typename Visit>
void ForEachTap(const PoolGeometry& g, const PoolWindow& at, const Visit& visit) {
  for (int64_t d = at.depth.begin; d < at.depth.end; ++d) {
    for (int64_t h = at.height.begin; h < at.height.end; ++h) {
      for (int64_t w = at.width.begin; w < at.width.end; ++w) visit(g.Position(d, h, w));
    }
  }
}

// Calls `visit(window, pixel)` for the output pixels [begin, end), dividing only once in a row.
template <typename Visit>
void ForEachWindow(const PoolGeometry& g, int64_t begin, int64_t end, const Visit& visit) {
  for (int64_t pixel = begin; pixel < end;) {
    for (PoolWindow at(g, pixel); at.ow < g.width.out && pixel < end; ++at.ow, ++pixel) {
      at.width = g.width.Window(at.ow);
      visit(at, pixel);
    }
  }
}

template <typename T>
void FindMaxima(const PoolGeometry& g, const PoolWindow& at, Matrix<const T> x, T* maxima,
                int32_t* index) {
  if (at.empty()) {
    std::fill_n(maxima, g.channels, T{kMaximumOfNothing});
    std::fill_n(index, g.channels, -1);
    return;
  }
  for (int64_t c = 0; c < g.channels; ++c) {
    int64_t found = g.Position(at.depth.begin, at.height.begin, at.width.begin);
    T maximum = x[at.plane_start + found][c];
    bool any_nan = false;
    // Leaving NaN to a second search keeps this one free of branches, which would mispredict.
    ForEachTap(g, at, [&](int64_t position) {
      const T value = x[at.plane_start + position][c];
      found += (position - found) & -static_cast<int64_t>(value > maximum);
      maximum = value > maximum ? value : maximum;
      any_nan |= value != value;
    });
    if (any_nan) {
      ForEachTap(g, at, [&](int64_t position) {
        const T value = x[at.plane_start + position][c];
        if (!BeatsMaximum(value, maximum)) return;
        maximum = value;
        found = position;
      });
    }
    maxima[c] = maximum;
    index[c] = static_cast<int32_t>(found);
  }
}

// `dout` and `dx` are the same channels of all planes; `index` starts at the first of them.
template <typename T>
void ScatterPlane(const PoolGeometry& g, int64_t plane, const int32_t* index, Matrix<const T> dout,
                  Matrix<T> dx) {
  const Matrix<T> to = dx.Rows(plane * g.in_pixels(), g.in_pixels());
  if (to.stride == to.columns) {
    std::fill_n(to.data, to.rows * to.columns, T{0});
  } else {
    for (int64_t pixel = 0; pixel < to.rows; ++pixel) std::fill_n(to[pixel], to.columns, T{0});
  }
  const int64_t begin = plane * g.out_pixels();
  const int64_t end = begin + g.out_pixels();
  if (index != nullptr) {
    for (int64_t pixel = begin; pixel < end; ++pixel) {
      for (int64_t c = 0; c < to.columns; ++c) {
        const int64_t position = index[pixel * g.channels + c];
        if (position >= 0 && position < to.rows) to[position][c] += dout[pixel][c];
      }
    }
    return;
  }
  ForEachWindow(g, begin, end, [&](const PoolWindow& at, int64_t pixel) {
    const T divisor = g.Divisor<T>(at.od, at.oh, at.ow);
    T shares[kBandChannels];
    for (int64_t c = 0; c < to.columns; ++c) shares[c] = dout[pixel][c] / divisor;
    ForEachTap(g, at, [&](int64_t position) {
      for (int64_t c = 0; c < to.columns; ++c) to[position][c] += shares[c];
    });
  });
}

}  // namespace

void PoolWithIndex(const CpuContext& context, const PoolGeometry& g, const Tensor& x, Tensor* out,
                   int32_t* index) {
  VisitFloat(x.dtype(), [&]<typename T>() {
    const Matrix<const T> from = Pixels(x.matrix<T>(), g.channels);
    const Matrix<T> to = Pixels(out->matrix<T>(), g.channels);
    const int64_t cost = 4 * (g.in_pixels() / g.out_pixels() + 1) * g.channels;
    context.ParallelFor(to.rows, cost, [&](int64_t begin, int64_t end) {
      ForEachWindow(g, begin, end, [&](const PoolWindow& at, int64_t pixel) {
        FindMaxima(g, at, from, to[pixel], index + pixel * g.channels);
      });
    });
  });
}

void PoolGrad(const CpuContext& context, const PoolGeometry& g, const int32_t* index,
              const Tensor& dout, Tensor* dx) {
  VisitFloat(dout.dtype(), [&]<typename T>() {
    const Matrix<const T> from = Pixels(dout.matrix<T>(), g.channels);
    const Matrix<T> to = Pixels(dx->matrix<T>(), g.channels);
    const int64_t cost = (g.in_pixels() + g.out_pixels()) * std::min(g.channels, kBandChannels);
    const auto scatter_bands = [&](int64_t plane, int64_t begin, int64_t end) {
      for (int64_t first = begin * kBandChannels; first < end * kBandChannels;
           first += kBandChannels) {
        const int64_t count = std::min(kBandChannels, g.channels - first);
        ScatterPlane(g, plane, index != nullptr ? index + first : nullptr,
                     from.Columns(first, count), to.Columns(first, count));
      }
    };
    ParallelForRuns(context, g.planes, CeilDiv(g.channels, kBandChannels), cost, scatter_bands);
  });
}

}  // namespace scull::math::detail
