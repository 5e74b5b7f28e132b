#include "paddle/fluid/operators/math/detail/chain/layer_stage.h"
#include "paddle/fluid/operators/math/jit/conv_winograd_kernels.h"

namespace scull::math::chain {
namespace {

constexpr int64_t kTile = 4;
constexpr int64_t kPoints = 36;
// The tiles that go through the 36 products together. More would push them out of the cache.
constexpr int64_t kBatch = 16;

// Three taps as a polynomial at each point, over the product of its distances to the others.
std::array<double, 6> Evaluate(double g0, double g1, double g2) {
  const auto at = [&](double point, double other) {
    return (g0 + point * (g1 + point * g2)) / (2 * point * point * (point * point - other * other));
  };
  constexpr double kNear = jit::kWinogradNear;
  constexpr double kFar = jit::kWinogradFar;
  return {g0, at(kNear, kFar), at(-kNear, kFar), at(kFar, kNear), at(-kFar, kNear), g2};
}

// [filters, 3, 3] to [36, filters].
Tensor TransformFilters(const Tensor& filter) {
  Tensor points(DataType::kFloat32, {kPoints, filter.numel() / 9});
  const Matrix<float> to = points.matrix<float>();
  const float* g = filter.data<float>();
  for (int64_t i = 0; i < to.columns; ++i, g += 9) {
    const std::array rows = {Evaluate(g[0], g[1], g[2]), Evaluate(g[3], g[4], g[5]),
                             Evaluate(g[6], g[7], g[8])};
    for (int x = 0; x < 6; ++x) {
      const std::array column = Evaluate(rows[0][x], rows[1][x], rows[2][x]);
      for (int y = 0; y < 6; ++y) to[6 * y + x][i] = static_cast<float>(column[y]);
    }
  }
  return points;
}

// It is its base class for images too small to fill its tiles, and for rows that are not finite.
class WinogradStage final : public DenseStage {
 public:
  WinogradStage(const CpuContext& context, const ChainLayer& layer)
      : DenseStage(context, layer),
        transforms_(jit::Get<jit::WinogradKernels>(context)),
        in_width_(RoundUp(layer.filter.dim(1), lanes())),
        out_width_(RoundUp(layer.filter.dim(0), lanes())),
        weights_(Zeros({kPoints, layer.filter.dim(1) * out_width_})),
        no_bias_(Zeros({out_width_})) {
    const Tensor points = TransformFilters(layer.filter);
    for (int64_t point = 0; point < kPoints; ++point) {
      Pack(points.matrix<float>()[point], layer.filter.dim(0), layer.filter.dim(1), 1,
           weights_.matrix<float>()[point]);
    }
  }

  Fit FitTo(const Extent& in) const override {
    Fit fit = DenseStage::FitTo(in);
    const int64_t across = CeilDiv(fit.out.width, kTile);
    const int64_t tiles = RoundUp(CeilDiv(fit.out.height, kTile) * across, 4);
    // The transforms add about half to the products.
    if (tiles * kPoints * 3 / 2 >= fit.out.height * fit.out.width * 9) return fit;
    fit.granule = kTile;
    fit.step = kTile * CeilDiv(kBatch, across);
    fit.padded = true;
    fit.right_margin = std::max<int64_t>(across * kTile + 2 - fit.across.before - in.width, 0);
    fit.dense_pixels = false;
    fit.work_bytes = kPoints * (Stride(in_width_) + Stride(out_width_)) * int64_t{sizeof(float)};
    fit.weight_bytes = weights_.bytes();
    fit.row_cost = fit.row_cost * 3 / 8;
    return fit;
  }

 private:
  // From point to point. The odd cache line keeps the 36 from competing for a set.
  static int64_t Stride(int64_t width) { return kBatch * width + 16; }

  void Convolve(const Job& job) const override {
    if (job.fit.granule != kTile) return DenseStage::Convolve(job);
    const int64_t tile_rows = CeilDiv(job.rows.size(), kTile);
    const int64_t tiles = tile_rows * CeilDiv(job.out.extent.width, kTile);
    uint32_t spoiled = 0;  // a bit for each row of tiles
    for (int64_t first = 0; first < tiles; first += kBatch) {
      spoiled |= ConvolveTiles(job, first, std::min(kBatch, tiles - first));
    }
    for (int64_t row = 0; row < tile_rows; ++row) {
      if ((spoiled >> row & 1) == 0) continue;
      Job again = job;
      again.rows.first += row * kTile;
      again.rows.last = std::min(again.rows.first + kTile, job.rows.last);
      DenseStage::Convolve(again);
    }
  }

  uint32_t ConvolveTiles(const Job& job, int64_t first, int64_t count) const {
    const int64_t in_stride = Stride(in_width_);
    const int64_t out_stride = Stride(out_width_);
    auto* const in_points = reinterpret_cast<float*>(job.work);
    float* const out_points = in_points + kPoints * in_stride;
    // Visits each row of tiles that the batch touches, with its top, its first x and its tiles.
    const auto for_each_row = [&](FunctionRef<void(int64_t y, int64_t x, Range tiles)> visit) {
      const int64_t across = CeilDiv(job.out.extent.width, kTile);
      for (int64_t tile = 0, end = 0; tile < count; tile = end) {
        const int64_t column = (first + tile) % across;
        end = std::min(count, tile + across - column);
        visit(job.rows.first + (first + tile) / across * kTile, column * kTile, {tile, end});
      }
    };

    for_each_row([&](int64_t y, int64_t x, Range tiles) {
      std::array<const float*, 6> rows;
      for (int i = 0; i < 6; ++i) {
        rows[i] = job.in.OrZeros(job.fit.down.Start(y) + i) +
                  job.fit.across.Start(x) * job.in.pixel_stride;
      }
      for (int64_t tile = tiles.first; tile < tiles.last; ++tile) {
        transforms_.to_points(rows, job.in.pixel_stride,
                              {in_points + tile * in_width_, in_stride, job.in.extent.channels});
        for (const float*& row : rows) row += kTile * job.in.pixel_stride;
      }
    });

    const float* inputs[kBatch + jit::kPixelTableSlack];
    float* outputs[kBatch + jit::kPixelTableSlack];
    for (int64_t i = 0; i < count + jit::kPixelTableSlack; ++i) {
      inputs[i] = in_points + std::min(i, count - 1) * in_width_;
      outputs[i] = out_points + std::min(i, count - 1) * out_width_;
    }
    const Matrix<const float> weights = weights_.matrix<float>();
    const jit::Epilogue nothing = {.bias = no_bias_.data<float>()};
    for (int64_t point = 0; point < kPoints; ++point) {
      const int64_t run = point * in_stride;
      kernels().multiply({inputs, outputs, nullptr, count, std::span(&run, 1),
                          job.in.extent.channels, weights[point], group(), job.out.extent.channels,
                          point * out_stride, true, nothing});
    }

    uint32_t spoiled = 0;
    for_each_row([&](int64_t y, int64_t x, Range tiles) {
      jit::WinogradOutput output = {.pixel_stride = job.out.pixel_stride,
                                    .height = std::min(kTile, job.rows.last - y)};
      std::array<Matrix<float>, kTile> rows;
      for (int64_t i = 0; i < output.height; ++i) rows[i] = job.out.Pixels(y + i);
      for (int64_t tile = tiles.first; tile < tiles.last; ++tile, x += kTile) {
        output.width = std::min(kTile, job.out.extent.width - x);
        for (int64_t i = 0; i < output.height; ++i) {
          output.rows[i] = rows[i][x];
          if (job.residual != nullptr) output.residuals[i] = job.residual->Pixels(y + i)[x];
        }
        const bool finite = transforms_.from_points(
            {out_points + tile * out_width_, out_stride, job.out.extent.channels}, epilogue(),
            output);
        if (!finite) spoiled |= 1U << (y - job.rows.first) / kTile;
      }
    });
    return spoiled;
  }

  const jit::WinogradKernels& transforms_;
  int64_t in_width_;  // the channels, padded to whole vectors
  int64_t out_width_;
  Tensor weights_;
  Tensor no_bias_;
};

}  // namespace

bool SuitsWinograd(const ChainLayer& layer) {
  const Tensor& filter = layer.filter;
  const auto plain = [](const ChainLayer::Axis& axis) {
    return axis.stride == 1 && axis.dilation == 1;
  };
  // With more channels, reading four times the weights costs more than the products save.
  return filter.dim(2) == 3 && filter.dim(3) == 3 && plain(layer.axes[0]) && plain(layer.axes[1]) &&
         filter.dim(1) >= 8 && filter.dim(0) >= 8 && filter.dim(0) * filter.dim(1) <= 256 * 256;
}

std::unique_ptr<Stage> MakeWinogradStage(const CpuContext& context, const ChainLayer& layer) {
  return std::make_unique<WinogradStage>(context, layer);
}

}  // namespace scull::math::chain
