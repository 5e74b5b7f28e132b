// Forward pooling on the CPU: cuts the output into grids of equal windows for the microkernel.
#include <algorithm>

#include "paddle/fluid/operators/math/detail/parallel_runs.h"
#include "paddle/fluid/operators/math/detail/pooling.h"
#include "paddle/fluid/operators/math/jit/pooling_kernels.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math::detail {
namespace {

// How many elements of reduced rows wait in the nearest cache for their columns to be reduced.
constexpr int64_t kBandElements = 4096;

// How many of the windows [o, end) have one size and lie a stride apart.
int64_t EqualWindows(const PoolAxis& axis, int64_t o, int64_t end) {
  const int64_t start = o * axis.stride - axis.before;
  const int64_t room = axis.in - axis.kernel - start;
  if (axis.adaptive || start < 0 || room < 0) return 1;
  return std::min(PoolAxis::Quotient(room, axis.stride) + 1, end - o);
}

// What a pixel of the output costs, near enough.
int64_t PixelCost(const PoolGeometry& g) {
  return (g.in_pixels() / g.out_pixels() + 1) * g.channels;
}

template <typename T>
class Pooler {
 public:
  Pooler(const CpuContext& context, const PoolGeometry& geometry, Matrix<const T> x, Matrix<T> out)
      : context_(context),
        g_(geometry),
        x_(x),
        out_(out),
        reduce_(geometry.average ? jit::Get<jit::PoolingKernels<T>>(context).sum
                                 : jit::Get<jit::PoolingKernels<T>>(context).max) {}

  // A vector holds channels, and each window is reduced in one go.
  void AcrossChannels() const {
    const auto pool_row = [&](int64_t row, int64_t begin, int64_t end) {
      for (int64_t count = 0; begin < end; begin += count) {
        const int64_t pixel = row * g_.width.out + begin;
        const PoolWindow at(g_, pixel);
        count = EqualWindows(g_.width, begin, end);
        const T divisor = g_.Divisor<T>(at.od, at.oh, at.ow);
        if (at.empty()) {
          FillEmpty(divisor, out_.Rows(pixel, count));
          continue;
        }
        reduce_(
            {.x = x_[at.plane_start + g_.Position(at.depth.begin, at.height.begin, at.width.begin)],
             .row_step = g_.width.stride * x_.stride,
             .outer = {at.depth.size(), g_.Position(1, 0, 0) * x_.stride},
             .middle = {at.height.size(), g_.width.in * x_.stride},
             .inner = {at.width.size(), x_.stride},
             .divisor = divisor,
             .out = out_.Rows(pixel, count)});
      }
    };
    ParallelForRuns(context_, out_.rows / g_.width.out, g_.width.out, PixelCost(g_), pool_row);
  }

  // For one channel: a vector holds neighbouring pixels. Rows are reduced first, then columns.
  void AlongRows() const {
    const int64_t pitch = RoundUp(g_.width.in + 1, 16);
    const int64_t band = std::max<int64_t>(kBandElements / pitch, 1);
    const auto pool_rows = [&](int64_t row, int64_t end) {
      Scratch scratch(context_);
      Matrix<T> lines = {scratch.Take<T>(band * pitch), 0, g_.width.in, pitch};
      for (; row < end; row += lines.rows) {
        const PoolWindow at(g_, row * g_.width.out);
        const int64_t most = std::min({band, end - row, g_.height.out - at.oh});
        lines.rows = EqualWindows(g_.height, at.oh, at.oh + most);
        PoolBand(at, lines, {out_[row * g_.width.out], lines.rows, g_.width.out, g_.width.out});
      }
    };
    context_.ParallelFor(out_.rows / g_.width.out, PixelCost(g_) * g_.width.out, pool_rows);
  }

 private:
  // `at` is the first window of `out`.
  void PoolBand(const PoolWindow& at, Matrix<T> lines, Matrix<T> out) const {
    const PoolAxis& width = g_.width;
    const bool has_rows = at.depth.size() > 0 && at.height.size() > 0;
    jit::WindowGrid<T> grid = {.row_step = g_.height.stride * width.in,
                               .column_step = width.stride,
                               .outer = {at.depth.size()},
                               .middle = {at.height.size(), width.in},
                               .inner = {width.kernel, 1}};
    const T* source =
        has_rows ? x_[at.plane_start + g_.Position(at.depth.begin, at.height.begin, 0)] : nullptr;
    // A small square is quicker without the detour through `lines`.
    if (has_rows && !grid.IsSmallSquare()) {
      const bool keeps_columns =
          !width.adaptive && width.kernel == 1 && width.stride == 1 && width.out == width.in;
      reduce_({.x = source,
               .row_step = grid.row_step,
               .middle = {at.depth.size(), g_.Position(1, 0, 0)},
               .inner = {at.height.size(), width.in},
               .divisor = keeps_columns ? g_.Divisor<T>(at.od, at.oh, 0) : 1,
               .out = keeps_columns ? out : lines});
      if (keeps_columns) return;
      source = lines.data;
      grid = {.row_step = lines.stride, .column_step = width.stride};
    }
    // The windows in the left padding come last, when their pixels are in the cache.
    const int64_t first =
        std::min(PoolAxis::Quotient(width.before + width.stride - 1, width.stride), width.out);
    for (int64_t turn = first, count = 0; turn < first + width.out; turn += count) {
      const int64_t ow = turn < width.out ? turn : turn - width.out;
      count = EqualWindows(width, ow, width.out);
      const Interval window = width.Window(ow);
      const T divisor = g_.Divisor<T>(at.od, at.oh, ow);
      if (!has_rows || window.size() <= 0) {
        FillEmpty(divisor, out.Columns(ow, count));
        continue;
      }
      grid.x = source + window.begin;
      grid.inner = {window.size(), 1};
      grid.divisor = divisor;
      grid.out = out.Columns(ow, count);
      reduce_(grid);
    }
  }

  void FillEmpty(T divisor, Matrix<T> out) const {
    const T value = g_.average ? 0 / divisor : kMaximumOfNothing;
    for (int64_t row = 0; row < out.rows; ++row) std::fill_n(out[row], out.columns, value);
  }

  const CpuContext& context_;
  const PoolGeometry& g_;
  Matrix<const T> x_;
  Matrix<T> out_;
  typename jit::PoolingKernels<T>::Reduce reduce_;
};

}  // namespace

void Pool(const CpuContext& context, const PoolGeometry& geometry, const Tensor& x, Tensor* out,
          int32_t* index) {
  VisitFloat(x.dtype(), [&]<typename T>() {
    const Matrix<const T> from = Pixels(x.matrix<T>(), geometry.channels);
    const Matrix<T> to = Pixels(out->matrix<T>(), geometry.channels);
    const Pooler<T> pooler(context, geometry, from, to);
    if (from.stride == 1 && to.stride == 1 && from.rows > 0) return pooler.AlongRows();
    pooler.AcrossChannels();
  });
  if (index != nullptr) LocateMaxima(context, geometry, x, *out, index);
}

}  // namespace scull::math::detail
