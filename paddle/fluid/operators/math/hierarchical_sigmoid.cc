#include "paddle/fluid/operators/math/hierarchical_sigmoid.h"

#include <numbers>

#include "paddle/fluid/operators/math/detail/axis_sum.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/hierarchical_sigmoid.h"
#include "paddle/fluid/operators/math/detail/matrices.h"

namespace scull::math {
namespace {

template <typename Context>
detail::Paths CheckAndTrace(const Context& context, ArgumentCheck& check, const CodeTable& table,
                            const Tensor& x, const Tensor& weight, const Tensor* bias,
                            Scratch& scratch) {
  detail::CheckLayer(check, x, weight, bias);
  SCULL_ENFORCE(table.samples() == x.dim(0),
                "hierarchical_sigmoid: each row of {} needs a label or a path, got {}", x,
                table.ids());
  return detail::TracePaths(context, check, table, weight.dim(0), scratch);
}

}  // namespace

template <typename Context>
void HierarchicalSigmoidFunctor<Context>::operator()(const Context& context, const CodeTable& table,
                                                     const Tensor& x, const Tensor& weight,
                                                     const Tensor* bias, Tensor* loss,
                                                     Tensor* softplus) const {
  ArgumentCheck check(context, "hierarchical_sigmoid");
  Scratch scratch(context);
  const detail::Paths paths = CheckAndTrace(context, check, table, x, weight, bias, scratch);
  check.Output("loss", loss, x.dtype(), {x.dim(0), 1}, {.lod = x.lod()});
  check.OptionalOutput("softplus", softplus, x.dtype(), {x.dim(0), table.width()});

  Tensor terms(scratch.allocator());
  detail::PickedLayer(context, paths.nodes, x, weight, bias, &terms);
  VisitFloat(x.dtype(), [&]<typename T>() {
    detail::ForEachItem(
        context, {x.dim(0), table.width()}, detail::kTranscendentalCost,
        detail::BranchLosses<T>{paths, options_.count_unused ? std::numbers::ln2 : 0,
                                terms.data<T>(), MatrixOrNone<T>(softplus).data});
  });
  detail::SumAxis(context, {.outer = x.dim(0), .count = table.width()}, terms, loss);
}

template <typename Context>
void HierarchicalSigmoidGradFunctor<Context>::operator()(const Context& context,
                                                         const CodeTable& table, const Tensor& x,
                                                         const Tensor& weight, const Tensor* bias,
                                                         const Tensor& softplus,
                                                         const Tensor& dloss,
                                                         const LayerGradients& gradients) const {
  ArgumentCheck check(context, "hierarchical_sigmoid_grad");
  Scratch scratch(context);
  const detail::Paths paths = CheckAndTrace(context, check, table, x, weight, bias, scratch);
  check.Input("softplus", softplus).Type(x.dtype()).Dims({x.dim(0), table.width()});
  check.Input("dloss", dloss).Type(x.dtype()).Numel(x.dim(0));
  detail::CheckLayerGradients(check, x, weight, bias, gradients);

  Tensor slopes(scratch.allocator());
  slopes.Resize(context, x.dtype(), softplus.shape());
  VisitFloat(x.dtype(), [&]<typename T>() {
    detail::ForEachItem(
        context, {x.dim(0), table.width()}, detail::kTranscendentalCost,
        detail::BranchSlopes<T>{paths, softplus.data<T>(), dloss.data<T>(), slopes.data<T>()});
  });
  detail::PickedLayerGrad(context, paths.nodes, x, weight, slopes, gradients);
}

SCULL_INSTANTIATE_FUNCTOR(HierarchicalSigmoidFunctor);
SCULL_INSTANTIATE_FUNCTOR(HierarchicalSigmoidGradFunctor);

}  // namespace scull::math
