#include <cfloat>

#include "paddle/fluid/operators/math/detail/chain/layer_stage.h"

namespace scull::math::chain {
namespace {

// Takes the maximum down each column first, and then across.
class MaxPoolStage final : public Stage {
 public:
  MaxPoolStage(const CpuContext& context, const ChainLayer& layer)
      : kernels_(jit::Get<jit::ConvRowKernels>(context)),
        window_(layer.window),
        axes_(layer.axes),
        same_padding_(layer.same_padding) {}

  Fit FitTo(const Extent& in) const override {
    Fit fit = {.in = in, .out = {.channels = in.channels}};
    fit.down = WindowAlong(0, in.height, fit.out.height);
    fit.across = WindowAlong(1, in.width, fit.out.width);
    fit.step = StepFor(fit.out.width);
    fit.work_bytes = in.width * RoundUp(in.channels, kernels_.lanes) * int64_t{sizeof(float)};
    fit.row_cost = window_[0] * in.width * in.channels;
    return fit;
  }

  void Run(const Job& job) const override {
    // Where pixels are padded to whole vectors, the padding is pooled too: that spares the masks.
    const int64_t padded = RoundUp(job.in.extent.channels, kernels_.lanes);
    const int64_t down = std::min(padded, job.in.pixel_stride);
    const int64_t across = std::min(down, job.out.pixel_stride);
    const Matrix<float> work = {reinterpret_cast<float*>(job.work), job.in.extent.width, down,
                                down};
    for (int64_t y = job.rows.first; y < job.rows.last; ++y) {
      const Range rows = job.fit.InputOf({y, y + 1});
      const auto row = [&](int64_t i) { return job.in.Pixels(rows.first + i).Columns(0, down); };
      Reduce(rows.size(), row, work);
      Across(job.fit.across, work.Columns(0, across), job.out.Pixels(y).Columns(0, across));
    }
  }

 private:
  // A lone window may overhang by less than a stride.
  Window WindowAlong(int i, int64_t in, int64_t& out) const {
    ChainLayer::Axis axis = axes_[i];
    axis.after +=
        std::clamp<int64_t>(window_[i] - in - axis.before - axis.after, 0, axis.stride - 1);
    return PlaceWindow(axis, window_[i], same_padding_, in, out);
  }

  void Reduce(int64_t count, FunctionRef<Matrix<float>(int64_t)> operand, Matrix<float> to) const {
    if (count <= 0) {
      for (int64_t x = 0; x < to.rows; ++x) std::fill_n(to[x], to.columns, -FLT_MAX);
      return;
    }
    kernels_.maximum(operand(0), operand(count > 1 ? 1 : 0), to);
    for (int64_t i = 2; i < count; ++i) kernels_.maximum(to, operand(i), to);
  }

  // The windows that lie inside go together, and those that overhang one by one.
  void Across(const Window& window, Matrix<float> from, Matrix<float> to) const {
    for (int64_t x = 0, count = 0; x < to.rows; x += count) {
      const int64_t first = std::max<int64_t>(window.Start(x), 0);
      const int64_t size = std::min(window.Start(x) + window.size, from.rows) - first;
      count = size < window.size
                  ? 1
                  : std::min((from.rows - first - size) / window.stride + 1, to.rows - x);
      const auto tap = [&](int64_t i) {
        return Matrix<float>{from[first + i], count, from.columns, from.stride * window.stride};
      };
      Reduce(size, tap, to.Rows(x, count));
    }
  }

  const jit::ConvRowKernels& kernels_;
  std::array<int64_t, 2> window_;
  std::array<ChainLayer::Axis, 2> axes_;
  bool same_padding_;
};

}  // namespace

std::unique_ptr<Stage> MakeMaxPoolStage(const CpuContext& context, const ChainLayer& layer) {
  return std::make_unique<MaxPoolStage>(context, layer);
}

}  // namespace scull::math::chain
