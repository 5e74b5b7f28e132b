// The checks that all devices share. The CPU's walks are in detail/lstm_forward.cc and
// lstm_backward.cc.
#include "paddle/fluid/operators/math/lstm_compute.h"

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/lstm_compute.h"
#include "paddle/fluid/operators/math/detail/matmul.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/detail/weight_check.h"
#include "paddle/fluid/operators/math/math_function.h"

namespace scull::math {
namespace {

int64_t BiasGroups(const LstmParameters& parameters) { return parameters.peepholes ? 7 : 4; }

// Returns the number of units.
int64_t CheckParameters(ArgumentCheck& check, const LstmParameters& parameters, bool host) {
  const ArgumentCheck::Rules rules = {.host = host};
  const DataType dtype = detail::ArithmeticType(parameters.weight);
  const auto check_weight = [&](const char* name, const Tensor& weight, const Tensor& scales) {
    const auto checked = check.Input(name, weight, rules).Rank(2);
    detail::CheckWeightType(check, checked, weight, scales, dtype, weight.dim(1));
    if (!host) checked.Float();  // for the gradient
    return checked;
  };
  const auto checked = check_weight("weight", parameters.weight, parameters.weight_scales);
  int64_t size = parameters.weight.dim(0);
  if (const Tensor& weight = parameters.projection_weight; weight.defined()) {
    check_weight("projection_weight", weight, parameters.projection_weight_scales).Dims({-1, size});
    size = weight.dim(0);
  }
  checked.Dims({-1, 4 * size})
      .Must(parameters.weight.numel() > 0, "have at least one unit, and a state");
  if (parameters.bias.defined() || parameters.peepholes) {
    check.Input("bias", parameters.bias, rules).Type(dtype).Numel(BiasGroups(parameters) * size);
  }
  if (const Tensor& weight = parameters.input_weight; weight.defined()) {
    check_weight("input_weight", weight, parameters.input_weight_scales).Dims({-1, 4 * size});
  }
  return size;
}

void Pack(const DeviceContext& context, const LstmParameters& parameters,
          detail::PackedLstm& packed) {
  ArgumentCheck check(context, "lstm");
  CheckParameters(check, parameters, /*host=*/true);
  const Tensor& bias = parameters.bias;
  packed.gates.Pack(context, parameters.weight, {.groups = 4, .scales = parameters.weight_scales});
  packed.bias.PackIfDefined(context, bias.defined() ? bias.Reshape({bias.numel()}) : bias,
                            {.groups = BiasGroups(parameters)});
  packed.input.PackIfDefined(context, parameters.input_weight,
                             {.groups = 4, .scales = parameters.input_weight_scales});
  packed.projection.PackIfDefined(context, parameters.projection_weight,
                                  {.scales = parameters.projection_weight_scales});
  packed.peepholes = parameters.peepholes;
}

template <typename Context>
void Run(const Context& context, const Tensor& input, const detail::LstmPass& pass) {
  const detail::PackedLstm& weights = *pass.weights;
  weights.gates.CheckPackedFor(context, "lstm");
  const DataType dtype = weights.gates.dtype();
  const int64_t size = weights.gates.width();
  const int64_t width = weights.gates.depth();

  ArgumentCheck check(context, "lstm");
  check.Input("input", input, {.strided = true})
      .Type(dtype)
      .Dims({-1, weights.input.defined() ? weights.input.depth() : 4 * size})
      .LodLevels(1);
  const int64_t sequences = std::ssize(input.lod()[0]) - 1;
  check.Input("h0", pass.h0, {.strided = true}).Type(dtype).Dims({sequences, width});
  check.Input("c0", pass.c0, {.strided = true}).Type(dtype).Dims({sequences, size});
  const ArgumentCheck::Rules like_input = {.strided = true, .lod = input.lod()};
  check.Output("hidden", pass.hidden, dtype, {input.dim(0), width}, like_input);
  check.OptionalOutput("cell", pass.cell, dtype, {input.dim(0), size}, like_input);
  check.OptionalOutput("gates", pass.gates, dtype, {input.dim(0), 4 * size}, like_input);
  detail::LstmForward(context, {input, input.lod()}, {&pass, 1});
}

// The gradients of the parameters, from a tape that has been walked.
template <typename T, typename Context>
void SumOverRows(const Context& context, const detail::LstmTape<T>& tape,
                 const LstmGradients& gradients) {
  if (gradients.weight != nullptr) {
    detail::Matmul<T>(context, tape.previous, tape.d_gates, gradients.weight->matrix<T>(),
                      {.transpose_a = true});
  }
  if (gradients.projection_weight != nullptr) {
    detail::Matmul<T>(context, tape.output, tape.d_projection,
                      gradients.projection_weight->matrix<T>(), {.transpose_a = true});
  }
  if (gradients.bias == nullptr) return;
  const auto sum_into_bias = [&](Matrix<T> terms, int64_t first) {
    Tensor sums = gradients.bias->Slice(first, terms.columns);
    ColwiseSumFunctor<Context>()(
        context,
        Tensor::Borrow(terms.data, kDataTypeOf<T>, {terms.rows, terms.columns}, context.place(),
                       terms.stride),
        &sums);
  };
  sum_into_bias(tape.d_gates, 0);
  if (tape.peepholes != nullptr) sum_into_bias(tape.d_peepholes, tape.d_gates.columns);
}

}  // namespace

void LstmWeights::Refresh(const DeviceContext& context, const LstmParameters& parameters) {
  Pack(context, parameters, packed_);
}

template <typename Context>
void LstmFunctor<Context>::operator()(const Context& context, const Tensor& input,
                                      const LstmWeights& weights, const Tensor* h0,
                                      const Tensor* c0, Tensor* hidden, Tensor* cell,
                                      Tensor* gates) const {
  Run(context, input, {options_, &weights.packed(), h0, c0, hidden, cell, gates});
}

template <typename Context>
void LstmFunctor<Context>::operator()(const Context& context, const Tensor& input,
                                      const LstmParameters& parameters, const Tensor* h0,
                                      const Tensor* c0, Tensor* hidden, Tensor* cell,
                                      Tensor* gates) const {
  Scratch scratch(context);
  const detail::PackedWeight temporary(scratch.allocator());
  detail::PackedLstm packed = {temporary, temporary, temporary, temporary};
  Pack(context, parameters, packed);
  Run(context, input, {options_, &packed, h0, c0, hidden, cell, gates});
}

template <typename Context>
void LstmGradFunctor<Context>::operator()(const Context& context, const LstmParameters& parameters,
                                          const Tensor* h0, const Tensor* c0, const Tensor& hidden,
                                          const Tensor& cell, const Tensor& gates,
                                          const Tensor* d_hidden, const Tensor* d_cell,
                                          const LstmGradients& gradients) const {
  ArgumentCheck check(context, "lstm_grad");
  const int64_t size = CheckParameters(check, parameters, /*host=*/false);
  const int64_t width = parameters.weight.dim(0);
  const DataType dtype = parameters.weight.dtype();
  const ArgumentCheck::Rules strided = {.strided = true};
  check.Input("hidden", hidden, strided).Type(dtype).Dims({-1, width}).LodLevels(1);
  const int64_t rows = hidden.dim(0);
  const Offsets offsets = hidden.lod()[0];
  const int64_t sequences = std::ssize(offsets) - 1;
  check.Input("h0", h0, strided).Type(dtype).Dims({sequences, width});
  check.Input("c0", c0, strided).Type(dtype).Dims({sequences, size});
  check.Input("cell", cell, strided).Type(dtype).Dims({rows, size});
  check.Input("gates", gates, strided).Type(dtype).Dims({rows, 4 * size});
  check.Input("d_hidden", d_hidden, strided).Like(hidden);
  check.Input("d_cell", d_cell, strided).Like(cell);
  const bool projects = parameters.projection_weight.defined();
  const bool wants_projection = gradients.projection_weight != nullptr;
  SCULL_ENFORCE(projects || !wants_projection,
                "lstm_grad: d_projection_weight is wanted, but there is no projection_weight");

  Scratch scratch(context);
  Tensor unwanted(scratch.allocator());
  Tensor* d_gates = gradients.input != nullptr ? gradients.input : &unwanted;
  check.Output("d_input", d_gates, dtype, gates.shape(), {.strided = true, .lod = hidden.lod()});
  check.OptionalOutput("d_weight", gradients.weight, dtype, {width, 4 * size});
  check.OptionalOutput("d_bias", gradients.bias, dtype, {BiasGroups(parameters) * size});
  check.OptionalOutput("d_projection_weight", gradients.projection_weight, dtype, {size, width});
  check.OptionalOutput("d_h0", gradients.h0, dtype, {sequences, width}, strided);
  check.OptionalOutput("d_c0", gradients.c0, dtype, {sequences, size}, strided);

  VisitFloat(dtype, [&]<typename T>() {
    const auto take_if = [&](bool wanted, int64_t columns) {
      return wanted ? TakeMatrix<T>(scratch, rows, columns) : Matrix<T>();
    };
    const detail::LstmTape<T> tape = {
        .options = options_,
        .projects = projects,
        .peepholes = parameters.peepholes ? parameters.bias.data<T>() + 4 * size : nullptr,
        .h0 = MatrixOrNone<T>(h0),
        .c0 = MatrixOrNone<T>(c0),
        .hidden = hidden.matrix<T>(),
        .cell = cell.matrix<T>(),
        .gates = gates.matrix<T>(),
        .d_hidden = MatrixOrNone<T>(d_hidden),
        .d_cell = MatrixOrNone<T>(d_cell),
        .d_gates = d_gates->matrix<T>(),
        .previous = take_if(gradients.weight != nullptr, width),
        .d_peepholes = take_if(parameters.peepholes && gradients.bias != nullptr, 3 * size),
        .output = take_if(wants_projection, size),
        .d_projection = take_if(wants_projection, width),
        .d_h0 = MatrixOrNone<T>(gradients.h0),
        .d_c0 = MatrixOrNone<T>(gradients.c0)};
    detail::LstmBackward(context, offsets, parameters, tape);
    SumOverRows(context, tape, gradients);
  });
}

SCULL_INSTANTIATE_FUNCTOR(LstmFunctor);
SCULL_INSTANTIATE_FUNCTOR(LstmGradFunctor);

}  // namespace scull::math
