// Interpolation on the CPU, a row at a time.
#include <algorithm>

#include "paddle/fluid/operators/math/detail/interpolation.h"
#include "paddle/fluid/operators/math/jit/interpolation_kernels.h"

namespace scull::math::detail {
namespace {

jit::RowTaps Tabulate(const ResizeAxis& axis, Scratch& scratch) {
  auto* const lower = scratch.Take<int32_t>(axis.out);
  auto* const upper = scratch.Take<int32_t>(axis.out);
  auto* const weight = scratch.Take<float>(axis.out);
  for (int64_t o = 0; o < axis.out; ++o) {
    const Neighbours tap = axis.At(o);
    lower[o] = tap.lower;
    upper[o] = tap.upper;
    weight[o] = tap.weight;
  }
  return {lower, upper, weight};
}

Neighbours TapAt(const jit::RowTaps& taps, int64_t o) {
  return {taps.lower[o], taps.upper[o], taps.weight[o]};
}

// Rows are counted through all planes.
template <typename T>
struct Resizer {
  void CopyNearest(int64_t begin, int64_t end) const {
    // For few channels, copying a whole row again is faster than picking its pixels.
    const bool repeats = out.stride == out.columns && out.columns < 8;
    int64_t previous = -1;
    for (int64_t row = begin; row < end; ++row) {
      int64_t plane = row;
      const int64_t lower = rows.lower[PopCoordinate(plane, g.height.out)];
      const int64_t source = plane * g.height.in + lower;
      if (repeats && source == previous) {
        std::copy_n(OutRow(row - 1).data, g.width.out * g.channels, OutRow(row).data);
      } else {
        kernels.nearest(InRow(source), columns, OutRow(row));
      }
      previous = source;
    }
  }

  // An input row is resampled once, and kept for as long as outputs blend it.
  void BlendLinear(int64_t begin, int64_t end, Scratch& scratch) const {
    const int64_t length = g.width.out * g.channels;
    T* const lines[] = {scratch.Take<T>(length), scratch.Take<T>(length)};
    int64_t held[] = {-1, -1};
    const auto resampled = [&](int64_t source) {
      const int64_t slot = source % 2;
      if (held[slot] != source) {
        kernels.linear(InRow(source), columns, {lines[slot], g.width.out, g.channels, g.channels});
      }
      held[slot] = source;
      return lines[slot];
    };
    for (int64_t row = begin; row < end; ++row) {
      int64_t plane = row;
      const Neighbours tap = TapAt(rows, PopCoordinate(plane, g.height.out));
      const T* const above = resampled(plane * g.height.in + tap.lower);
      kernels.blend(above, resampled(plane * g.height.in + tap.upper), tap.weight, OutRow(row));
    }
  }

  Matrix<const T> InRow(int64_t row) const { return x.Rows(row * g.width.in, g.width.in); }
  Matrix<T> OutRow(int64_t row) const { return out.Rows(row * g.width.out, g.width.out); }

  const jit::InterpolationKernels<T>& kernels;
  const ResizeGeometry& g;
  jit::RowTaps rows;
  jit::RowTaps columns;
  Matrix<const T> x;
  Matrix<T> out;
};

// Adds one row of the output's gradient, times `weight`, to one of the input's.
template <typename T>
void ScatterRow(Matrix<const T> dout, jit::RowTaps columns, T weight, Matrix<T> dx) {
  for (int64_t o = 0; o < dout.rows; ++o) {
    const Neighbours tap = TapAt(columns, o);
    const auto add_to = [&](int64_t pixel) {
      const T share = weight * tap.WeightOf<T>(pixel);
      for (int64_t c = 0; c < dx.columns; ++c) dx[pixel][c] += share * dout[o][c];
    };
    add_to(tap.lower);
    if (tap.upper != tap.lower) add_to(tap.upper);
  }
}

}  // namespace

void Interpolate(const CpuContext& context, const ResizeGeometry& g, const Tensor& x, Tensor* out) {
  Scratch tables(context);
  VisitFloat(x.dtype(), [&]<typename T>() {
    const Resizer<T> resizer = {jit::Get<jit::InterpolationKernels<T>>(context),
                                g,
                                Tabulate(g.height, tables),
                                Tabulate(g.width, tables),
                                Pixels(x.matrix<T>(), g.channels),
                                Pixels(out->matrix<T>(), g.channels)};
    const int64_t cost = 2 * g.width.out * g.channels;
    context.ParallelFor(g.planes * g.height.out, cost, [&](int64_t begin, int64_t end) {
      if (g.width.nearest) return resizer.CopyNearest(begin, end);
      Scratch scratch(context);
      resizer.BlendLinear(begin, end, scratch);
    });
  });
}

void InterpolateGrad(const CpuContext& context, const ResizeGeometry& g, const Tensor& dout,
                     Tensor* dx) {
  Scratch tables(context);
  const jit::RowTaps columns = Tabulate(g.width, tables);
  VisitFloat(dout.dtype(), [&]<typename T>() {
    const Matrix<const T> from = Pixels(dout.matrix<T>(), g.channels);
    const Matrix<T> to = Pixels(dx->matrix<T>(), g.channels);
    const int64_t rows = g.planes * g.height.in;
    const int64_t cost = (4 * dout.numel() + dx->numel()) / rows;
    context.ParallelFor(rows, cost, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        const Matrix<T> sums = to.Rows(row * g.width.in, g.width.in);
        for (int64_t w = 0; w < sums.rows; ++w) std::fill_n(sums[w], sums.columns, T{0});
        int64_t plane = row;
        const int64_t h = PopCoordinate(plane, g.height.in);
        const Interval readers = g.height.Readers(h);
        for (int64_t o = readers.begin; o < readers.end; ++o) {
          ScatterRow<T>(from.Rows((plane * g.height.out + o) * g.width.out, g.width.out), columns,
                        g.height.At(o).WeightOf<T>(h), sums);
        }
      }
    });
  });
}

}  // namespace scull::math::detail
