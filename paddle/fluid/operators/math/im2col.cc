#include "paddle/fluid/operators/math/im2col.h"

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/im2col_cfo.h"
#include "paddle/fluid/operators/math/detail/im2col_geometry.h"
#include "paddle/fluid/operators/math/detail/im2col_ocf.h"

namespace scull::math {
namespace {

void CheckSizes(ArgumentCheck& check, const Im2ColOptions& options, const Shape& images,
                const Tensor* sizes) {
  check.Input("sizes", sizes, {.host = true})
      .Must(options.format == ColumnFormat::kOcf, "be absent unless the format is kOcf")
      .Types({DataType::kFloat32, DataType::kFloat64, DataType::kInt32, DataType::kInt64})
      .Dims({images[0], 2});
}

}  // namespace

template <typename Context>
void Im2ColFunctor<Context>::operator()(const Context& context, const Tensor& images,
                                        const Tensor* sizes, Tensor* columns) const {
  ArgumentCheck check(context, "im2col");
  check.Input("images", images).FloatOrHalf();
  CheckSizes(check, options_, images.shape(), sizes);
  Scratch scratch(context);
  const detail::WindowGeometry geometry =
      detail::PlaceWindows(context, "im2col", options_, images.shape(), sizes, scratch);
  check.Output("columns", columns, images.dtype(), detail::ColumnShape(geometry),
               {.lod = detail::ColumnLod(context, geometry, scratch)});
  if (columns->numel() > 0) detail::Im2Col(context, geometry, images, columns);
}

template <typename Context>
void Col2ImFunctor<Context>::operator()(const Context& context, const Tensor& columns,
                                        const Shape& shape, const Tensor* sizes,
                                        Tensor* images) const {
  ArgumentCheck check(context, "col2im");
  CheckSizes(check, options_, shape, sizes);
  Scratch scratch(context);
  const detail::WindowGeometry geometry =
      detail::PlaceWindows(context, "col2im", options_, shape, sizes, scratch);
  check.Input("columns", columns).FloatOrHalf().Dims(detail::ColumnShape(geometry));
  check.Output("images", images, columns.dtype(), shape);
  if (images->numel() > 0) detail::Col2Im(context, geometry, columns, images);
}

SCULL_INSTANTIATE_FUNCTOR(Im2ColFunctor);
SCULL_INSTANTIATE_FUNCTOR(Col2ImFunctor);

void detail::Im2Col(const CpuContext& context, const WindowGeometry& geometry, const Tensor& images,
                    Tensor* columns) {
  VisitFloat(images.dtype(), [&]<typename T>() {
    const auto run = geometry.format == ColumnFormat::kCfo ? ImagesToCfo<T> : ImagesToOcf<T>;
    run(context, geometry, images.data<T>(), columns->data<T>());
  });
}

void detail::Col2Im(const CpuContext& context, const WindowGeometry& geometry,
                    const Tensor& columns, Tensor* images) {
  VisitFloat(columns.dtype(), [&]<typename T>() {
    const auto run = geometry.format == ColumnFormat::kCfo ? CfoToImages<T> : OcfToImages<T>;
    run(context, geometry, columns.data<T>(), images->data<T>());
  });
}

}  // namespace scull::math
