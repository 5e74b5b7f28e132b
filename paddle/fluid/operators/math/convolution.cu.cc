// The GPU takes as many images at once as a bounded buffer of columns holds, or a band of one. All
// products are stated for channels x windows; where the channels are last, those are transposed.
#include "paddle/fluid/operators/math/detail/convolution.h"

#include <algorithm>
#include <utility>

#include "paddle/fluid/operators/math/detail/axis_sum.h"
#include "paddle/fluid/operators/math/detail/strided_product.h"
#include "paddle/fluid/platform/gpu/gpu_context.h"

namespace scull::math::detail {
namespace {

// Of the columns. The products of so many elements fill any device.
constexpr int64_t kElementsPerMultiprocessor = int64_t{1} << 18;

// A matrix for each image and group. Distances are in elements.
struct Matrices {
  Matrices Transposed() const { return {data, stride, image_step, group_step, !transposed}; }

  std::byte* data;
  int64_t stride;
  int64_t image_step;
  int64_t group_step;
  bool transposed = false;
};

class PiecewiseProducts {
 public:
  // Each image of a piece takes `image_elements` of memory besides its columns.
  PiecewiseProducts(const GpuContext& context, const ConvolutionGeometry& g, DataType dtype,
                    Scratch& scratch, int64_t image_elements = 0)
      : context_(context), g_(g), dtype_(dtype), scratch_(scratch), columns_(scratch.allocator()) {
    const int64_t budget = kElementsPerMultiprocessor * context.multiprocessors();
    const int64_t window = g.pointwise() ? 0 : int64_t{g.channels} * g.taps();
    band_ = window == 0 ? g.windows() : std::clamp<int64_t>(budget / window, 1, g.windows());
    const int64_t image = std::max<int64_t>(window * g.windows() + image_elements, 1);
    images_ = std::clamp<int64_t>(budget / image, 1, g.images);
    columns_.Resize(context, dtype, {images_, band_, window});
  }

  int64_t most_images() const { return images_; }

  void ForEachPiece(FunctionRef<void(const ColumnPiece&)> body) const {
    for (int64_t image = 0; image < g_.images; image += images_) {
      for (int64_t window = 0; window < g_.windows(); window += band_) {
        const int64_t end = std::min<int64_t>(window + band_, g_.windows());
        body({image,
              std::min(images_, g_.images - image),
              {static_cast<int>(window), static_cast<int>(end)},
              g_.channels_last ? g_.group_channels() : 0});
      }
    }
  }

  // The piece's part of a tensor that has `channels` for each window.
  Matrices Part(const Tensor& tensor, int64_t channels, const ColumnPiece& piece) const {
    Matrices part = Planes(tensor, channels, g_.windows());
    part.data += SizeOf(dtype_) * (piece.first_image * part.image_step +
                                   piece.band.begin * (g_.channels_last ? channels : 1));
    return part;
  }

  // Where the piece's columns lie, which is in x itself if the convolution is pointwise.
  Matrices Columns(const Tensor& x, const ColumnPiece& piece) const {
    if (g_.pointwise()) return Part(x, g_.channels, piece);
    return Planes(columns_, int64_t{g_.channels} * g_.taps(), piece.band.size());
  }
  Matrices FilledColumns(const Tensor& x, const ColumnPiece& piece) {
    if (!g_.pointwise()) ReadColumns(context_, g_, piece, x, &columns_);
    return Columns(x, piece);
  }
  void SumColumnsInto(const ColumnPiece& piece, Tensor* dx) const {
    if (!g_.pointwise()) SumColumns(context_, g_, piece, columns_, dx);
  }

  // Rows of windows have the tap before the channel, and the filter must follow suit.
  bool reorders() const { return g_.channels_last && g_.taps() > 1; }
  static Shape RowAxes() { return {0, 1, 3, 2}; }
  Tensor Ordered(const Tensor& filter) const {
    return reorders() ? ReorderFilter(context_, g_, filter, RowAxes(), scratch_) : filter;
  }
  Matrices Filters(const Tensor& filters, int64_t image_step = 0) const {
    return {Bytes(filters), g_.depth(), image_step, int64_t{g_.group_outputs()} * g_.depth()};
  }

  // c = a b + beta c for each image and group, in batches along whichever there are more of.
  void MultiplyAll(int64_t images, int64_t m, int64_t n, int64_t k, const Matrices& a,
                   const Matrices& b, const Matrices& c, double beta = 0) const {
    // The rows of consecutive images follow each other, so one product serves them all.
    if (c.transposed && c.image_step == n * c.stride && b.image_step == n * b.stride) {
      n *= std::exchange(images, 1);
    }
    const bool by_image = images >= g_.groups;
    for (int64_t i = 0; i < (by_image ? g_.groups : images); ++i) {
      const auto batch = [&]<typename Void>(const Matrices& of, MatrixBatch<Void>* to) {
        *to = {of.data + i * (by_image ? of.group_step : of.image_step) * SizeOf(dtype_), of.stride,
               by_image ? of.image_step : of.group_step, of.transposed};
      };
      StridedProduct product = {dtype_, m, n, k};
      batch(a, &product.a);
      batch(b, &product.b);
      batch(c, &product.c);
      product.batch = by_image ? images : g_.groups;
      product.beta = beta;
      Multiply(context_, c.transposed ? product.Transposed() : product);
    }
  }

 private:
  // Only the matrices of outputs are written to.
  static std::byte* Bytes(const Tensor& tensor) {
    return const_cast<std::byte*>(tensor.raw_data());
  }

  Matrices Planes(const Tensor& tensor, int64_t channels, int64_t windows) const {
    const bool last = g_.channels_last;
    return {Bytes(tensor), last ? channels : windows, channels * windows,
            channels / g_.groups * (last ? 1 : windows), last};
  }

  const GpuContext& context_;
  const ConvolutionGeometry& g_;
  DataType dtype_;
  Scratch& scratch_;
  Tensor columns_;
  int64_t band_;
  int64_t images_;
};

}  // namespace

void Convolve(const GpuContext& context, const ConvolutionGeometry& g, const Tensor& x,
              const Tensor& filter, Tensor* y) {
  Scratch scratch(context);
  PiecewiseProducts products(context, g, x.dtype(), scratch);
  const Tensor weights = products.Ordered(filter);
  products.ForEachPiece([&](const ColumnPiece& piece) {
    products.MultiplyAll(piece.images, g.group_outputs(), piece.band.size(), g.depth(),
                         products.Filters(weights), products.FilledColumns(x, piece),
                         products.Part(*y, g.outputs, piece));
  });
}

void ConvolveInputGrad(const GpuContext& context, const ConvolutionGeometry& g, const Tensor& dy,
                       const Tensor& filter, Tensor* dx) {
  Scratch scratch(context);
  const PiecewiseProducts products(context, g, dy.dtype(), scratch);
  const Tensor weights = products.Ordered(filter);
  products.ForEachPiece([&](const ColumnPiece& piece) {
    products.MultiplyAll(piece.images, g.depth(), piece.band.size(), g.group_outputs(),
                         products.Filters(weights).Transposed(),
                         products.Part(dy, g.outputs, piece), products.Columns(*dx, piece));
    products.SumColumnsInto(piece, dx);
  });
}

// The i-th images of all pieces add up to a sum of their own, since they run side by side.
void ConvolveFilterGrad(const GpuContext& context, const ConvolutionGeometry& g, const Tensor& x,
                        const Tensor& dy, Tensor* dfilter) {
  Scratch scratch(context);
  const int64_t size = dfilter->numel();
  PiecewiseProducts products(context, g, x.dtype(), scratch, size);
  Tensor sums(scratch.allocator());
  sums.Resize(context, x.dtype(), {products.most_images(), size});
  products.ForEachPiece([&](const ColumnPiece& piece) {
    const bool first = piece.first_image == 0 && piece.band.begin == 0;
    products.MultiplyAll(piece.images, g.group_outputs(), g.depth(), piece.band.size(),
                         products.Part(dy, g.outputs, piece),
                         products.FilledColumns(x, piece).Transposed(),
                         products.Filters(sums, size), first ? 0 : 1);
  });

  const AxisSum layout = {.count = products.most_images(), .inner = size};
  if (!products.reorders()) return SumAxis(context, layout, sums, dfilter);
  Tensor total(scratch.allocator());
  total.Resize(context, x.dtype(), {size});
  SumAxis(context, layout, sums, &total);
  RestoreFilter(context, g, total, PiecewiseProducts::RowAxes(), dfilter);
}

}  // namespace scull::math::detail
