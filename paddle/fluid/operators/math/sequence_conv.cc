#include "paddle/fluid/operators/math/sequence_conv.h"

#include <algorithm>

#include "paddle/fluid/operators/math/detail/context_project.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/gemm.h"
#include "paddle/fluid/operators/math/detail/matmul.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math {
namespace {

template <typename T>
Matrix<std::byte> AsBytes(Matrix<T> matrix) {
  constexpr int64_t kSize = sizeof(T);
  return {reinterpret_cast<std::byte*>(matrix.data), matrix.rows, matrix.columns * kSize,
          matrix.stride * kSize};
}

// Each thread projects a band of rows into a buffer that stays in its cache, and multiplies that.
template <typename T>
void Convolve(const CpuContext& context, const detail::Projection& projection,
              const detail::PackedWeight& filter, Matrix<T> out, Scratch& scratch) {
  constexpr int64_t kBandTiles = 8;
  const int64_t tile_rows = jit::Get<jit::GemmKernels<T>>(context).product.tile_rows;
  const int64_t tiles = CeilDiv(out.rows, tile_rows);
  const int64_t bands = CeilDiv(tiles, kBandTiles);
  const int64_t band_rows = CeilDiv(tiles, bands) * tile_rows;
  // With too few bands to go round, the threads share each product instead.
  const int threads = context.ThreadsFor(detail::GemmCost(out.rows, out.columns, filter.depth()));
  const bool by_bands = threads > 1 && bands >= int64_t{2} * threads;
  const Matrix<T> buffers =
      TakeMatrix<T>(scratch, (by_bands ? context.threads() : 1) * band_rows, filter.depth());

  const auto convolve_band = [&](int64_t band, int thread) {
    const int64_t first = PartStart(tiles, bands, band) * tile_rows;
    const int64_t rows = std::min(PartStart(tiles, bands, band + 1) * tile_rows, out.rows) - first;
    const Matrix<T> columns = buffers.Rows(thread * band_rows, rows);
    detail::ProjectRows(projection, first, AsBytes(columns));
    detail::Gemm<T>(context, {columns, filter.panels<T>(), out.Rows(first, rows)}, !by_bands);
  };
  if (by_bands) return context.RunTasks(bands, convolve_band);
  for (int64_t band = 0; band < bands; ++band) convolve_band(band, 0);
}

#if SCULL_WITH_GPU
template <typename T>
void Convolve(const GpuContext& context, const detail::Projection& projection,
              const detail::PackedWeight& filter, Matrix<T> out, Scratch& scratch) {
  const Matrix<T> columns = TakeMatrix<T>(scratch, out.rows, filter.depth());
  detail::Project(context, projection, AsBytes(columns));
  detail::Matmul<T>(context, columns, filter.matrix<T>().Columns(0, out.columns), out);
}
#endif

}  // namespace

void SequenceConvFilter::Refresh(const DeviceContext& context, const Tensor& filter) {
  ArgumentCheck check(context, "sequence_conv");
  check.Input("filter", filter, {.strided = true, .host = true}).Float().Rank(2);
  weight_.Pack(context, filter);
}

template <typename Context>
void SequenceConvFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                              const SequenceConvFilter& filter,
                                              const Tensor* padding, Tensor* out) const {
  const detail::PackedWeight& weight = filter.weight_;
  weight.CheckPackedFor(context, "sequence_conv");
  ArgumentCheck check(context, "sequence_conv");
  const int64_t depth = detail::CheckProjection(check, window_, x, padding);
  SCULL_ENFORCE(x.dtype() == weight.dtype() && depth == weight.depth(),
                "sequence_conv: {} steps of {} need a {} filter of {} rows, got {}[{}, {}]",
                window_.length, x, x.dtype(), depth, weight.dtype(), weight.depth(),
                weight.width());
  check.Output("out", out, x.dtype(), {x.dim(0), weight.width()},
               {.strided = true, .lod = x.lod()});
  if (out->numel() == 0) return;
  Scratch scratch(context);
  const detail::Projection projection = detail::ProjectionOf(context, window_, x, padding, scratch);
  VisitFloat(x.dtype(), [&]<typename T>() {
    Convolve(context, projection, weight, out->matrix<T>(), scratch);
  });
}

template <typename Context>
void SequenceConvFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                              const Tensor& filter, const Tensor* padding,
                                              Tensor* out) const {
  Scratch scratch(context);
  SequenceConvFilter packed(scratch.allocator());
  packed.Refresh(context, filter);
  (*this)(context, x, packed, padding, out);
}

template <typename Context>
void SequenceConvGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                                  const Tensor& filter, const Tensor* padding,
                                                  const Tensor& dout,
                                                  const SequenceConvGradients& gradients) const {
  ArgumentCheck check(context, "sequence_conv_grad");
  const DataType dtype = x.dtype();
  const int64_t depth = detail::CheckProjection(check, window_, x, padding);
  check.Input("filter", filter, {.strided = true}).Float().Type(dtype).Dims({depth, -1});
  check.Input("dout", dout, {.strided = true}).Type(dtype).Dims({x.dim(0), filter.dim(1)});
  check.OptionalOutput("dx", gradients.x, dtype, x.shape(), {.strided = true, .lod = x.lod()});
  check.OptionalOutput("dfilter", gradients.filter, dtype, filter.shape());
  check.OptionalOutput("dpadding", gradients.padding, dtype, {window_.padding_rows(), x.dim(1)});
  if (depth == 0) return;

  // First the columns, and then their gradient.
  Scratch scratch(context);
  Tensor columns(scratch.allocator());
  columns.Resize(context, dtype, {x.dim(0), depth});
  VisitFloat(dtype, [&]<typename T>() {
    if (gradients.filter != nullptr) {
      ContextProjectFunctor<Context>{window_}(context, x, padding, &columns);
      detail::Matmul<T>(context, columns.matrix<T>(), dout.matrix<T>(),
                        gradients.filter->matrix<T>(), {.transpose_a = true});
    }
    if (gradients.x != nullptr || gradients.padding != nullptr) {
      detail::Matmul<T>(context, dout.matrix<T>(), filter.matrix<T>(), columns.matrix<T>(),
                        {.transpose_b = true});
      ContextProjectGradFunctor<Context>{window_}(context, x, columns, gradients.x,
                                                  gradients.padding);
    }
  });
}

SCULL_INSTANTIATE_FUNCTOR(SequenceConvFunctor);
SCULL_INSTANTIATE_FUNCTOR(SequenceConvGradFunctor);

}  // namespace scull::math
