#include "paddle/fluid/operators/math/detail/picked_rows.h"

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/math_function.h"

namespace scull::math::detail {

void CheckLayer(ArgumentCheck& check, const Tensor& x, const Tensor& weight, const Tensor* bias) {
  check.Input("x", x, {.strided = true}).Float().Rank(2);
  check.Input("weight", weight, {.strided = true}).Type(x.dtype()).Dims({-1, x.dim(1)});
  check.Input("bias", bias).Type(x.dtype()).Numel(weight.dim(0));
}

void CheckLayerGradients(ArgumentCheck& check, const Tensor& x, const Tensor& weight,
                         const Tensor* bias, const LayerGradients& gradients) {
  check.OptionalOutput("dx", gradients.x, x.dtype(), x.shape(), {.strided = true, .lod = x.lod()});
  check.OptionalOutput("dweight", gradients.weight, x.dtype(), weight.shape(), {.strided = true});
  check.OptionalOutput("dbias", gradients.bias, x.dtype(),
                       bias != nullptr ? bias->shape() : Shape{weight.dim(0)});
}

template <typename Context>
void AddToPickedRows(const Context& context, Picks picks, const Tensor& t, const Tensor* x,
                     int64_t height, const LayerGradients& sums) {
  SelectedRows* const sparse = sums.sparse_weight;
  if (sums.weight == nullptr && sparse == nullptr && sums.bias == nullptr) return;
  Scratch scratch(context);
  const Place place = context.place();
  const auto groups = GroupRows(context, Tensor::Borrow(picks.data, {t.numel()}, place),
                                {.height = height,
                                 .message = "the row {} at position {} is outside the {} rows",
                                 .padding_idx = kNoRow,
                                 .allow_spare = sparse == nullptr},
                                scratch);
  if (sums.weight != nullptr) AddGroups(context, groups, t, x, /*by_id=*/true, sums.weight);
  if (sums.bias != nullptr) {
    Tensor column = sums.bias->Reshape({height, 1});
    AddGroups(context, groups, t, nullptr, /*by_id=*/true, &column);
  }
  if (sparse == nullptr) return;
  sparse->height = height;
  sparse->rows.Resize(context, DataType::kInt64, {groups.count});
  sparse->value.Resize(context, t.dtype(), {groups.count, x->dim(1)});
  if (groups.count == 0) return;
  context.Copy({sparse->rows.raw_data(), place, groups.ids, place, sparse->rows.bytes()});
  SetConstantFunctor<Context>{0}(context, &sparse->value);
  AddGroups(context, groups, t, x, /*by_id=*/false, &sparse->value);
}

template <typename Context>
void PickedLayer(const Context& context, Picks picks, const Tensor& x, const Tensor& weight,
                 const Tensor* bias, Tensor* t) {
  t->Resize(context, x.dtype(), {picks.rows, picks.columns});
  SetConstantFunctor<Context>{0}(context, t);
  AddPickedDots(context, picks, &x, &weight, bias, t);
}

template <typename Context>
void PickedLayerGrad(const Context& context, Picks picks, const Tensor& x, const Tensor& weight,
                     const Tensor& dt, const LayerGradients& gradients) {
  for (Tensor* const gradient : {gradients.x, gradients.weight, gradients.bias}) {
    if (gradient != nullptr) SetConstantFunctor<Context>{0}(context, gradient);
  }
  if (gradients.x != nullptr) AddPickedRows(context, picks, dt, weight, gradients.x);
  AddToPickedRows(context, picks, dt, &x, weight.dim(0), gradients);
}

#define SCULL_INSTANTIATE_PICKED_ROWS(Context)                                                  \
  template void AddToPickedRows(const Context&, Picks, const Tensor&, const Tensor*, int64_t,   \
                                const LayerGradients&);                                         \
  template void PickedLayer(const Context&, Picks, const Tensor&, const Tensor&, const Tensor*, \
                            Tensor*);                                                           \
  template void PickedLayerGrad(const Context&, Picks, const Tensor&, const Tensor&,            \
                                const Tensor&, const LayerGradients&)

SCULL_INSTANTIATE_PICKED_ROWS(CpuContext);
#if SCULL_WITH_GPU
SCULL_INSTANTIATE_PICKED_ROWS(GpuContext);
#endif

}  // namespace scull::math::detail
