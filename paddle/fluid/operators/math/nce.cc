#include "paddle/fluid/operators/math/nce.h"

#include "paddle/fluid/operators/math/detail/axis_sum.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/detail/nce.h"
#include "paddle/fluid/operators/math/detail/optional_data.h"

namespace scull::math {
namespace {

// Returns T.
int64_t CheckInputs(ArgumentCheck& check, const Sampler& sampler, const NceInputs& in) {
  detail::CheckLayer(check, in.x, in.weight, in.bias);
  const int64_t rows = in.x.dim(0);
  const bool flat = in.labels.rank() == 1;
  check.Input("labels", in.labels)
      .Type(DataType::kInt64)
      .Dims(flat ? Shape{rows} : Shape{rows, -1});
  check.Input("sample_weight", in.sample_weight).Type(in.x.dtype()).Numel(rows);
  SCULL_ENFORCE(in.weight.dim(0) == sampler.range() + 1,
                "nce: weight must have a row for each of the {} classes, got {}",
                sampler.range() + 1, in.weight);
  return flat ? 1 : in.labels.dim(1);
}

}  // namespace

template <typename Context>
void NceFunctor<Context>::operator()(const Context& context, const Sampler& sampler,
                                     Generator& generator, const NceInputs& in, Tensor* cost,
                                     Tensor* sigmoids, Tensor* samples) const {
  const int64_t negatives = options_.negatives;
  const std::span<const int64_t> fixed = options_.fixed_negatives;
  SCULL_ENFORCE(negatives > 0 && negatives <= std::numeric_limits<int32_t>::max(),
                "nce: the number of negatives must be from 1 to 2^31 - 1, got {}", negatives);
  SCULL_ENFORCE(fixed.empty() || std::ssize(fixed) == negatives,
                "nce: expected {} fixed negatives, got {}", negatives, fixed.size());
  ArgumentCheck check(context, "nce");
  const detail::NceLayout layout = {sampler, CheckInputs(check, sampler, in), negatives};
  const DataType dtype = in.x.dtype();
  const Shape shape = {in.x.dim(0), layout.labels + negatives};
  Scratch scratch(context);
  Tensor own_samples(scratch.allocator());
  if (samples == nullptr) samples = &own_samples;
  check.Output("cost", cost, dtype, {shape[0], 1});
  check.OptionalOutput("sigmoids", sigmoids, dtype, shape);
  check.Output("samples", samples, DataType::kInt64, shape);

  const Matrix<int64_t> picks = samples->matrix<int64_t>();
  detail::ForEachItem(
      context, {picks.rows, picks.columns}, detail::kTranscendentalCost,
      detail::DrawNceSamples{layout, generator.NextStream(), in.labels.data<int64_t>(),
                             fixed.empty() ? nullptr : scratch.Upload(fixed), picks.data});
  Tensor terms(scratch.allocator());
  detail::PickedLayer(context, picks, in.x, in.weight, in.bias, &terms);
  VisitFloat(dtype, [&]<typename T>() {
    detail::ForEachItem(
        context, {picks.rows, picks.columns}, detail::kTranscendentalCost,
        detail::NceTerms<T>{layout, picks.data, detail::DataOrNull<T>(in.sample_weight),
                            terms.data<T>(), detail::DataOrNull<T>(sigmoids)});
  });
  detail::SumAxis(context, {.outer = shape[0], .count = shape[1]}, terms, cost);
}

template <typename Context>
void NceGradFunctor<Context>::operator()(const Context& context, const Sampler& sampler,
                                         const NceInputs& in, const Tensor& sigmoids,
                                         const Tensor& samples, const Tensor& dcost,
                                         const LayerGradients& gradients) const {
  ArgumentCheck check(context, "nce_grad");
  const int64_t labels = CheckInputs(check, sampler, in);
  const DataType dtype = in.x.dtype();
  check.Input("samples", samples)
      .Type(DataType::kInt64)
      .Dims({in.x.dim(0), -1})
      .Must(samples.columns() > labels, "hold the labels and some negatives");
  check.Input("sigmoids", sigmoids).Type(dtype).Dims(samples.shape());
  check.Input("dcost", dcost).Type(dtype).Numel(in.x.dim(0));
  detail::CheckLayerGradients(check, in.x, in.weight, in.bias, gradients);

  Scratch scratch(context);
  const Matrix<int64_t> picks = TakeMatrix<int64_t>(scratch, samples.dim(0), samples.dim(1));
  Tensor slopes(scratch.allocator());
  slopes.Resize(context, dtype, samples.shape());
  VisitFloat(dtype, [&]<typename T>() {
    detail::ForEachItem(context, {picks.rows, picks.columns}, detail::kTranscendentalCost,
                        detail::NceSlopes<T>{{sampler, labels, picks.columns - labels},
                                             samples.data<int64_t>(),
                                             sigmoids.data<T>(),
                                             detail::DataOrNull<T>(in.sample_weight),
                                             dcost.data<T>(),
                                             picks.data,
                                             slopes.data<T>()});
  });
  detail::PickedLayerGrad(context, picks, in.x, in.weight, slopes, gradients);
}

SCULL_INSTANTIATE_FUNCTOR(NceFunctor);
SCULL_INSTANTIATE_FUNCTOR(NceGradFunctor);

}  // namespace scull::math
