#include "paddle/fluid/operators/math/quantize.h"

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/quantize.h"

namespace scull::math {

template <typename Context>
void QuantizeFunctor<Context>::operator()(const Context& context, const Tensor& x, Tensor* values,
                                          Tensor* scales) const {
  const bool per_row = per_ == ScalePer::kRow;
  ArgumentCheck check(context, "quantize");
  check.Input("x", x, {.strided = true}).Type(DataType::kFloat32).Rank(2);
  check.Output("values", values, DataType::kInt8, x.shape(), {.strided = true});
  check.Output("scales", scales, DataType::kFloat32, {x.dim(per_row ? 0 : 1)});
  detail::ForEachItem(context, {scales->numel()}, /*item_cost=*/1 + 4 * x.dim(per_row ? 1 : 0),
                      detail::FindScales{x.matrix<float>(), per_row, scales->data<float>()});
  detail::ForEachItem(context, {x.dim(0), x.dim(1)}, /*item_cost=*/16,
                      detail::RoundToLevels{x.matrix<float>(), per_row, scales->data<float>(),
                                            values->matrix<int8_t>()});
}

template <typename Context>
void DequantizeFunctor<Context>::operator()(const Context& context, const Tensor& values,
                                            const Tensor& scales, Tensor* x) const {
  const bool per_row = per_ == ScalePer::kRow;
  ArgumentCheck check(context, "dequantize");
  check.Input("values", values, {.strided = true}).Type(DataType::kInt8).Rank(2);
  check.Input("scales", scales).Type(DataType::kFloat32).Dims({values.dim(per_row ? 0 : 1)});
  check.Output("x", x, DataType::kFloat32, values.shape(), {.strided = true});
  detail::ForEachItem(context, {values.dim(0), values.dim(1)}, /*item_cost=*/4,
                      detail::ApplyScales{values.matrix<int8_t>(), per_row, scales.data<float>(),
                                          x->matrix<float>()});
}

SCULL_INSTANTIATE_FUNCTOR(QuantizeFunctor);
SCULL_INSTANTIATE_FUNCTOR(DequantizeFunctor);

}  // namespace scull::math
