#include "paddle/fluid/operators/math/detail/chain/layer_stage.h"

namespace scull::math::chain {
namespace {

// Pixels that wait to be multiplied. They may come from several rows, so narrow images fill tiles.
class PixelBatch {
 public:
  PixelBatch(const jit::DenseConvKernels& kernels, const jit::PixelProduct& product, bool residual)
      : kernels_(kernels), product_(product) {
    product_.inputs = inputs_;
    product_.outputs = outputs_;
    product_.residuals = residual ? residuals_ : nullptr;
  }

  // The rows of each matrix are pixels. Only `outputs` tells how many.
  void Add(Matrix<const float> inputs, Matrix<float> outputs, Matrix<const float> residuals) {
    for (int64_t x = 0; x < outputs.rows;) {
      const int64_t count = std::min(outputs.rows - x, kCapacity - product_.pixels);
      List(inputs.Rows(x, count), inputs_);
      List(outputs.Rows(x, count), outputs_);
      if (product_.residuals != nullptr) List(residuals.Rows(x, count), residuals_);
      x += count;
      product_.pixels += count;
      if (product_.pixels == kCapacity) Flush();
    }
  }

  void Flush() {
    const int64_t count = product_.pixels;
    if (count == 0) return;
    std::fill_n(inputs_ + count, jit::kPixelTableSlack, inputs_[count - 1]);
    std::fill_n(outputs_ + count, jit::kPixelTableSlack, outputs_[count - 1]);
    if (product_.residuals != nullptr) {
      std::fill_n(residuals_ + count, jit::kPixelTableSlack, residuals_[count - 1]);
    }
    kernels_.multiply(product_);
    product_.pixels = 0;
  }

 private:
  // A multiple of every tile's height.
  static constexpr int64_t kCapacity = 96;

  template <typename T>
  void List(Matrix<T> pixels, T** table) const {
    table += product_.pixels;
#pragma GCC unroll 4
    for (int64_t x = 0; x < pixels.rows; ++x) table[x] = pixels[x];
  }

  const jit::DenseConvKernels& kernels_;
  jit::PixelProduct product_;
  const float* inputs_[kCapacity + jit::kPixelTableSlack];
  float* outputs_[kCapacity + jit::kPixelTableSlack];
  const float* residuals_[kCapacity + jit::kPixelTableSlack];
};

}  // namespace

DenseStage::DenseStage(const CpuContext& context, const ChainLayer& layer)
    : LayerStage(context, layer, layer.filter.dim(1), layer.filter.dim(0)),
      kernels_(jit::Get<jit::DenseConvKernels>(context)),
      group_(kernels_.group(layer.filter.dim(0), layer.filter.dim(1))) {
  const int64_t outs = layer.filter.dim(0);
  const int64_t ins = layer.filter.dim(1);
  const int64_t taps = layer.filter.shape().Product(2, 4);
  weights_ = Zeros({taps * ins, RoundUp(outs, lanes())});
  Pack(layer.filter.data<float>(), outs, ins, taps, weights_.data<float>());
}

void DenseStage::Pack(const float* filter, int64_t outs, int64_t ins, int64_t taps,
                      float* packed) const {
  for (int64_t first = 0, width = 0; first < outs; first += width) {
    width = kernels_.block_width(outs - first, group_);
    const int64_t count = std::min(width, outs - first);
    for (int64_t tap = 0; tap < taps; ++tap) {
      for (int64_t in = 0; in < ins; in += group_, packed += width * group_) {
        for (int64_t i = 0; i < group_; ++i) {
          const float* const column = filter + (first * ins + in + i) * taps + tap;
          for (int64_t out = 0; out < count; ++out) {
            packed[out * group_ + i] = column[out * ins * taps];
          }
        }
      }
    }
  }
}

Fit DenseStage::FitTo(const Extent& in) const {
  Fit fit = FitWindows(in);
  const auto overhang = [](const Window& window, int64_t out, int64_t size) {
    return std::max<int64_t>(window.Start(out - 1) + window.reach() - size, 0);
  };
  fit.right_margin = overhang(fit.across, fit.out.width, in.width);
  fit.padded = fit.down.before > 0 || fit.across.before > 0 || fit.right_margin > 0 ||
               overhang(fit.down, fit.out.height, in.height) > 0;
  fit.dense_pixels = fit.across.size > 1;
  fit.work_bytes = fit.down.size * fit.across.size * int64_t{sizeof(int64_t)};
  fit.weight_bytes = weights_.bytes();
  fit.row_cost = fit.out.width * (weights_.numel() / 8 + fit.out.channels);
  return fit;
}

void DenseStage::Convolve(const Job& job) const {
  const Window& down = job.fit.down;
  const Window& across = job.fit.across;
  const Rows& in = job.in;
  // Where nothing lies between a window's pixels, each of its rows is one run.
  const bool joined = in.pixel_stride * across.dilation == in.extent.channels;
  const int64_t row_runs = joined ? 1 : across.size;
  const std::span runs(reinterpret_cast<int64_t*>(job.work), down.size * row_runs);
  PixelBatch batch(
      kernels_,
      {.runs = runs,
       .depth = in.extent.channels * across.size / row_runs,
       .weights = weights_.data<float>(),
       .group = group_,
       .channels = job.out.extent.channels,
       .padded_outputs = job.residual == nullptr &&
                         job.out.pixel_stride >= RoundUp(job.out.extent.channels, lanes()),
       .epilogue = epilogue()},
      job.residual != nullptr);

  for (int64_t y = job.rows.first; y < job.rows.last; ++y) {
    const float* const top = in.OrZeros(down.Start(y));
    // The pixels of a batch share their runs, which change at the image's and the ring's ends.
    for (int64_t row = 0; row < down.size; ++row) {
      const int64_t offset = in.OrZeros(down.Start(y) + row * down.dilation) - top;
      if (y > job.rows.first && offset == runs[row * row_runs]) continue;
      batch.Flush();
      for (int64_t run = 0; run < row_runs; ++run) {
        runs[row * row_runs + run] = offset + run * across.dilation * in.pixel_stride;
      }
    }
    batch.Add(
        {.data = top - across.before * in.pixel_stride, .stride = across.stride * in.pixel_stride},
        job.out.Pixels(y), job.residual != nullptr ? job.residual->Pixels(y) : Matrix<float>());
  }
  batch.Flush();
}

}  // namespace scull::math::chain
