// The checks that all devices share. The CPU's walks are in detail/gru_forward.cc and
// gru_backward.cc.
#include "paddle/fluid/operators/math/gru_compute.h"

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/gru_compute.h"
#include "paddle/fluid/operators/math/detail/matmul.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/detail/weight_check.h"
#include "paddle/fluid/operators/math/math_function.h"

namespace scull::math {
namespace {

ArgumentCheck::Argument CheckWeight(ArgumentCheck& check, const Tensor& weight, bool host) {
  return check.Input("weight", weight, {.host = host})
      .Rank(2)
      .Dims({-1, 3 * weight.dim(0)})
      .Must(weight.numel() > 0, "have at least one unit");
}

// The two matrices that a weight, or its gradient, holds.
Tensor GatePart(const Tensor& weight) {
  const int64_t size = weight.dim(0);
  return weight.Reshape({3 * size, size}).Slice(0, 2 * size).Reshape({size, 2 * size});
}

Tensor CandidatePart(const Tensor& weight) {
  const int64_t size = weight.dim(0);
  return weight.Reshape({3 * size, size}).Slice(2 * size, size);
}

void Pack(const DeviceContext& context, const GruParameters& parameters,
          detail::PackedGru& packed) {
  const auto& [weight, bias, input_weight, scales, input_scales] = parameters;
  ArgumentCheck check(context, "gru");
  const DataType dtype = detail::ArithmeticType(weight);
  const auto checked = CheckWeight(check, weight, /*host=*/true);
  const int64_t size = weight.dim(0);
  detail::CheckWeightType(check, checked, weight, scales, dtype, 3 * size);
  if (bias.defined()) check.Input("bias", bias, {.host = true}).Type(dtype).Numel(3 * size);
  if (input_weight.defined()) {
    detail::CheckWeightType(
        check, check.Input("input_weight", input_weight, {.host = true}).Dims({-1, 3 * size}),
        input_weight, input_scales, dtype, 3 * size);
  }

  const auto scales_of = [&](int64_t gate, int64_t count) {
    return parameters.weight_scales.defined()
               ? parameters.weight_scales.Slice(gate * size, count * size)
               : Tensor();
  };
  packed.gates.Pack(context, GatePart(weight), {.groups = 2, .scales = scales_of(0, 2)});
  packed.candidate.Pack(context, CandidatePart(weight), {.scales = scales_of(2, 1)});
  packed.bias.PackIfDefined(context, bias.defined() ? bias.Reshape({3 * size}) : bias,
                            {.groups = 3});
  packed.input.PackIfDefined(context, input_weight, {.groups = 3, .scales = input_scales});
}

// Returns the number of units.
int64_t CheckInput(const DeviceContext& context, ArgumentCheck& check, const Tensor& input,
                   const detail::PackedGru& weights) {
  weights.gates.CheckPackedFor(context, "gru");
  const int64_t size = weights.gates.width();
  check.Input("input", input, {.strided = true})
      .Type(weights.gates.dtype())
      .Dims({-1, weights.input.defined() ? weights.input.depth() : 3 * size})
      .LodLevels(1);
  return size;
}

template <typename Context>
void Run(const Context& context, const Tensor& input, const detail::GruPass& pass) {
  ArgumentCheck check(context, "gru");
  const int64_t size = CheckInput(context, check, input, *pass.weights);
  check.Input("h0", pass.h0, {.strided = true})
      .Type(input.dtype())
      .Dims({std::ssize(input.lod()[0]) - 1, size});
  const ArgumentCheck::Rules like_input = {.strided = true, .lod = input.lod()};
  check.Output("hidden", pass.hidden, input.dtype(), {input.dim(0), size}, like_input);
  check.OptionalOutput("gates", pass.gates, input.dtype(), {input.dim(0), 3 * size}, like_input);
  detail::GruForward(context, input, {&pass, 1});
}

}  // namespace

void GruWeights::Refresh(const DeviceContext& context, const GruParameters& parameters) {
  Pack(context, parameters, packed_);
}

template <typename Context>
void GruFunctor<Context>::operator()(const Context& context, const Tensor& input,
                                     const GruWeights& weights, const Tensor* h0, Tensor* hidden,
                                     Tensor* gates) const {
  Run(context, input, {options_, &weights.packed(), h0, hidden, gates});
}

template <typename Context>
void GruFunctor<Context>::operator()(const Context& context, const Tensor& input,
                                     const GruParameters& parameters, const Tensor* h0,
                                     Tensor* hidden, Tensor* gates) const {
  Scratch scratch(context);
  const detail::PackedWeight temporary(scratch.allocator());
  detail::PackedGru packed = {temporary, temporary, temporary, temporary};
  Pack(context, parameters, packed);
  Run(context, input, {options_, &packed, h0, hidden, gates});
}

template <typename Context>
void BidirectionalGruFunctor<Context>::operator()(const Context& context, const Tensor& input,
                                                  const GruWeights& first, const GruWeights& second,
                                                  Tensor* hidden) const {
  ArgumentCheck check(context, "gru");
  const int64_t first_size = CheckInput(context, check, input, first.packed());
  const int64_t second_size = CheckInput(context, check, input, second.packed());
  check.Output("hidden", hidden, input.dtype(), {input.dim(0), first_size + second_size},
               {.strided = true, .lod = input.lod()});
  Tensor left = hidden->Columns(0, first_size);
  Tensor right = hidden->Columns(first_size, second_size);
  const detail::GruPass passes[] = {{first_, &first.packed(), nullptr, &left, nullptr},
                                    {second_, &second.packed(), nullptr, &right, nullptr}};
  detail::GruForward(context, input, passes);
}

template <typename Context>
void GruGradFunctor<Context>::operator()(const Context& context, const Tensor& weight,
                                         const Tensor* h0, const Tensor& hidden,
                                         const Tensor& gates, const Tensor& d_hidden,
                                         const GruGradients& gradients) const {
  ArgumentCheck check(context, "gru_grad");
  CheckWeight(check, weight, /*host=*/false).Float();
  const int64_t size = weight.dim(0);
  const DataType dtype = weight.dtype();
  check.Input("hidden", hidden, {.strided = true}).Type(dtype).Dims({-1, size}).LodLevels(1);
  const int64_t rows = hidden.dim(0);
  const Offsets offsets = hidden.lod()[0];
  const Shape states = {std::ssize(offsets) - 1, size};
  check.Input("h0", h0, {.strided = true}).Type(dtype).Dims(states);
  check.Input("gates", gates, {.strided = true}).Type(dtype).Dims({rows, 3 * size});
  check.Input("d_hidden", d_hidden, {.strided = true}).Like(hidden);

  Scratch scratch(context);
  Tensor unwanted(scratch.allocator());
  Tensor* d_gates = gradients.input != nullptr ? gradients.input : &unwanted;
  check.Output("d_input", d_gates, dtype, gates.shape(), {.strided = true, .lod = hidden.lod()});
  check.OptionalOutput("d_weight", gradients.weight, dtype, weight.shape());
  check.OptionalOutput("d_bias", gradients.bias, dtype, {3 * size});
  check.OptionalOutput("d_h0", gradients.h0, dtype, states, {.strided = true});

  VisitFloat(dtype, [&]<typename T>() {
    const detail::GruTape<T> tape = {.options = options_,
                                     .h0 = MatrixOrNone<T>(h0),
                                     .hidden = hidden.matrix<T>(),
                                     .gates = gates.matrix<T>(),
                                     .d_hidden = d_hidden.matrix<T>(),
                                     .d_gates = d_gates->matrix<T>(),
                                     .previous = TakeMatrix<T>(scratch, rows, size),
                                     .reset_previous = TakeMatrix<T>(scratch, rows, size),
                                     .d_h0 = MatrixOrNone<T>(gradients.h0)};
    detail::GruBackward(context, offsets, GatePart(weight), CandidatePart(weight), tape);
    if (gradients.weight == nullptr) return;
    detail::Matmul<T>(context, tape.previous, tape.d_gates.Columns(0, 2 * size),
                      GatePart(*gradients.weight).matrix<T>(), {.transpose_a = true});
    detail::Matmul<T>(context, tape.reset_previous, tape.d_gates.Columns(2 * size, size),
                      CandidatePart(*gradients.weight).matrix<T>(), {.transpose_a = true});
  });
  if (gradients.bias != nullptr) ColwiseSumFunctor<Context>()(context, *d_gates, gradients.bias);
}

SCULL_INSTANTIATE_FUNCTOR(GruFunctor);
SCULL_INSTANTIATE_FUNCTOR(BidirectionalGruFunctor);
SCULL_INSTANTIATE_FUNCTOR(GruGradFunctor);

}  // namespace scull::math
