#include "paddle/fluid/operators/math/linear_chain_crf.h"

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/linear_chain_crf.h"

namespace scull::math {
namespace {

// Returns the number of sequences.
int64_t CheckInputs(ArgumentCheck& check, const detail::CrfInputs& in) {
  const bool padded = in.length != nullptr;
  const int64_t tags = in.emission.columns();
  check.Input("emission", in.emission, {.strided = true})
      .Float()
      .Rank(padded ? 3 : 2)
      .Must(tags > 0, "have at least one tag");
  check.Input("transition", in.transition).Type(in.emission.dtype()).Dims({tags + 2, tags});
  const auto label = detail::IndexArrayInput(check, "label", &in.label).Numel(in.emission.rows());
  detail::IndexArrayInput(check, "length", in.length).Numel(in.emission.dim(0));
  if (padded) return in.emission.dim(0);
  label.Must(in.lod().levels() == 1 && in.lod().back().back() == in.emission.rows(),
             "have one level of sequence offsets (LoD) that covers emission");
  return std::ssize(in.lod().back()) - 1;
}

}  // namespace

template <typename Context>
void LinearChainCrfFunctor<Context>::operator()(const Context& context, const Tensor& emission,
                                                const Tensor& transition, const Tensor& label,
                                                const Tensor* length, Tensor* loss) const {
  const detail::CrfInputs inputs{emission, transition, label, length};
  ArgumentCheck check(context, "linear_chain_crf");
  const int64_t sequences = CheckInputs(check, inputs);
  check.Output("loss", loss, emission.dtype(), {sequences, 1});
  detail::CrfLoss(context, inputs, loss);
}

template <typename Context>
void LinearChainCrfGradFunctor<Context>::operator()(const Context& context, const Tensor& emission,
                                                    const Tensor& transition, const Tensor& label,
                                                    const Tensor* length, const Tensor& dloss,
                                                    Tensor* demission, Tensor* dtransition) const {
  const detail::CrfInputs inputs{emission, transition, label, length};
  ArgumentCheck check(context, "linear_chain_crf_grad");
  const int64_t sequences = CheckInputs(check, inputs);
  check.Input("dloss", dloss).Type(emission.dtype()).Dims({sequences, 1});
  Scratch scratch(context);
  Tensor unwanted(scratch.allocator());
  if (demission == nullptr) demission = &unwanted;
  check.Output("demission", demission, emission.dtype(), emission.shape(), {.lod = emission.lod()});
  check.OptionalOutput("dtransition", dtransition, emission.dtype(), transition.shape());
  detail::CrfLossGrad(context, inputs, dloss, demission, dtransition);
}

SCULL_INSTANTIATE_FUNCTOR(LinearChainCrfFunctor);
SCULL_INSTANTIATE_FUNCTOR(LinearChainCrfGradFunctor);

}  // namespace scull::math
