// The way down through the layers, on ragged rows.
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/lstm_compute.h"
#include "paddle/fluid/operators/math/detail/matmul.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/detail/rnn_stack.h"
#include "paddle/fluid/operators/math/math_function.h"

namespace scull::math {
namespace {

using detail::RnnStack;
using detail::StateOf;

// What one direction of one layer reads and writes. What is absent is undefined.
struct PassTape {
  Tensor h0, c0, hidden, cell, gates;
  Tensor d_hidden, d_last_hidden, d_last_cell;
  Tensor d_a, d_b, previous, d_h0, d_c0;
};

template <typename T>
Matrix<T> MatrixOf(Tensor& tensor) {
  return MatrixOrNone<T>(detail::IfDefined(tensor));
}

template <typename T, typename Context>
void WalkBack(const Context& context, const RnnStack& stack, bool reverse,
              const Tensor& hidden_weight, PassTape& tape) {
  if (stack.options.cell != RnnCell::kLstm) {
    return detail::RnnBackward<T>(context, stack.lod[0], hidden_weight,
                                  {.cell = stack.options.cell,
                                   .reverse = reverse,
                                   .h0 = MatrixOf<T>(tape.h0),
                                   .hidden = MatrixOf<T>(tape.hidden),
                                   .gates = MatrixOf<T>(tape.gates),
                                   .d_hidden = MatrixOf<T>(tape.d_hidden),
                                   .d_last_hidden = MatrixOf<T>(tape.d_last_hidden),
                                   .d_a = MatrixOf<T>(tape.d_a),
                                   .d_b = MatrixOf<T>(tape.d_b),
                                   .previous = MatrixOf<T>(tape.previous),
                                   .d_h0 = MatrixOf<T>(tape.d_h0)});
  }
  Scratch scratch(context);
  LstmParameters parameters = {.weight = Tensor(scratch.allocator())};
  TransposeFunctor<Context>({.axes = {1, 0}})(context, hidden_weight, &parameters.weight);
  detail::LstmBackward<T>(context, stack.lod[0], parameters,
                          {.options = detail::LstmOptionsOf(reverse),
                           .h0 = MatrixOf<T>(tape.h0),
                           .c0 = MatrixOf<T>(tape.c0),
                           .hidden = MatrixOf<T>(tape.hidden),
                           .cell = MatrixOf<T>(tape.cell),
                           .gates = MatrixOf<T>(tape.gates),
                           .d_hidden = MatrixOf<T>(tape.d_hidden),
                           .d_last_hidden = MatrixOf<T>(tape.d_last_hidden),
                           .d_last_cell = MatrixOf<T>(tape.d_last_cell),
                           .d_gates = MatrixOf<T>(tape.d_a),
                           .previous = MatrixOf<T>(tape.previous),
                           .d_h0 = MatrixOf<T>(tape.d_h0),
                           .d_c0 = MatrixOf<T>(tape.d_c0)});
}

// The gradients of the weight and the bias in sums = x weight' + bias. Either may be null.
template <typename T, typename Context>
void SumOverRows(const Context& context, const Tensor& x, const Tensor& d_sums, Tensor* d_weight,
                 Tensor* d_bias) {
  if (d_weight != nullptr) {
    detail::Matmul<T>(context, d_sums.matrix<T>(), x.matrix<T>(), d_weight->matrix<T>(),
                      {.transpose_a = true});
  }
  if (d_bias != nullptr) ColwiseSumFunctor<Context>()(context, d_sums, d_bias);
}

void CheckGradients(ArgumentCheck& check, const RnnStack& stack, const Tensor& x,
                    std::span<const RnnParameters> parameters, const RnnGradients& gradients) {
  stack.CheckCellState(gradients.c0);
  check.OptionalOutput("d_x", gradients.x, stack.dtype, x.shape(),
                       {.strided = true, .lod = x.lod()});
  check.OptionalOutput("d_h0", gradients.h0, stack.dtype, stack.StateShape());
  check.OptionalOutput("d_c0", gradients.c0, stack.dtype, stack.StateShape());
  SCULL_ENFORCE(gradients.parameters.empty() || gradients.parameters.size() == parameters.size(),
                "rnn_grad: expected gradients for {} sets of parameters or none, got {}",
                parameters.size(), gradients.parameters.size());
  const Shape bias = {detail::GateCount(stack.options.cell) * stack.units};
  for (size_t i = 0; i < gradients.parameters.size(); ++i) {
    const RnnTensors<Tensor>& d = gradients.parameters[i];
    check.OptionalOutput("d_input_weight", d.input_weight, stack.dtype,
                         parameters[i].input_weight->shape());
    check.OptionalOutput("d_hidden_weight", d.hidden_weight, stack.dtype,
                         parameters[i].hidden_weight->shape());
    check.OptionalOutput("d_input_bias", d.input_bias, stack.dtype, bias);
    check.OptionalOutput("d_hidden_bias", d.hidden_bias, stack.dtype, bias);
  }
}

}  // namespace

template <typename Context>
void RnnGradFunctor<Context>::operator()(const Context& context, const RnnInputs& inputs,
                                         std::span<const RnnParameters> parameters,
                                         const Tensor& saved,
                                         const RnnResults<const Tensor>& d_outputs,
                                         const RnnGradients& gradients) const {
  ArgumentCheck check(context, "rnn_grad");
  const RnnStack stack(context, check,
                       detail::CheckRnnParameters(check, options_, parameters, /*host=*/false),
                       inputs);
  stack.CheckCellState(d_outputs.last_cell);
  check.Input("saved", saved).Type(stack.dtype).Dims(stack.SavedShape());
  check.Input("d_y", d_outputs.y, {.strided = true}).Type(stack.dtype).Dims(stack.output_shape);
  check.Input("d_last_hidden", d_outputs.last_hidden).Type(stack.dtype).Dims(stack.StateShape());
  check.Input("d_last_cell", d_outputs.last_cell).Type(stack.dtype).Dims(stack.StateShape());
  CheckGradients(check, stack, inputs.x, parameters, gradients);

  Scratch scratch(context);
  const auto take = [&](int64_t columns) {
    Tensor rows(scratch.allocator());
    rows.Resize(context, stack.dtype, {stack.steps(), columns});
    return rows;
  };
  const auto ragged = [&](const Tensor& sequences) {
    if (!stack.padded) return sequences;
    Tensor rows(scratch.allocator());
    UnpaddingFunctor<Context>(stack.padding)(context, sequences, stack.lod, &rows);
    return rows;
  };
  const int64_t units = stack.units;
  const Tensor d_a = take(detail::GateCount(options_.cell) * units);
  const Tensor d_b = options_.cell == RnnCell::kGru ? take(d_a.columns()) : d_a;
  const Tensor previous = take(units);

  Tensor d_output = d_outputs.y != nullptr ? ragged(*d_outputs.y) : Tensor();
  for (int64_t layer = stack.layers - 1; layer >= 0; --layer) {
    const Tensor below = layer > 0 ? stack.SavedOutput(saved, layer - 1) : ragged(inputs.x);
    const Tensor input = detail::DroppedOut(context, inputs, layer, below, scratch);
    Tensor d_input;
    if (layer > 0 || gradients.x != nullptr) {
      d_input = layer > 0 || stack.padded ? take(input.columns()) : *gradients.x;
    }
    for (int64_t i = 0; i < stack.directions; ++i) {
      const int64_t pass = layer * stack.directions + i;
      PassTape tape = {
          .h0 = StateOf(inputs.h0, pass),
          .c0 = StateOf(inputs.c0, pass),
          .hidden = stack.SavedOutput(saved, layer).Columns(i * units, units),
          .cell = stack.SavedCell(saved, pass),
          .gates = stack.SavedGates(saved, pass),
          .d_hidden = d_output.defined() ? d_output.Columns(i * units, units) : Tensor(),
          .d_last_hidden = StateOf(d_outputs.last_hidden, pass),
          .d_last_cell = StateOf(d_outputs.last_cell, pass),
          .d_a = d_a,
          .d_b = d_b,
          .previous = previous,
          .d_h0 = StateOf(gradients.h0, pass),
          .d_c0 = StateOf(gradients.c0, pass)};
      const RnnTensors<Tensor> d =
          gradients.parameters.empty() ? RnnTensors<Tensor>() : gradients.parameters[pass];
      VisitFloat(stack.dtype, [&]<typename T>() {
        WalkBack<T>(context, stack, /*reverse=*/i == 1, *parameters[pass].hidden_weight, tape);
        SumOverRows<T>(context, input, d_a, d.input_weight, d.input_bias);
        SumOverRows<T>(context, previous, d_b, d.hidden_weight, d.hidden_bias);
        if (!d_input.defined()) return;
        detail::Matmul<T>(context, d_a.matrix<T>(), parameters[pass].input_weight->matrix<T>(),
                          d_input.matrix<T>(), {.accumulate = i > 0});
      });
    }
    d_output = detail::DroppedOut(context, inputs, layer, d_input, scratch);
  }
  if (stack.padded && gradients.x != nullptr) {
    PaddingFunctor<Context>(stack.padding)(context, d_output.WithLod(stack.lod), nullptr,
                                           gradients.x);
    gradients.x->set_lod(inputs.x.lod());
  }
}

SCULL_INSTANTIATE_FUNCTOR(RnnGradFunctor);

}  // namespace scull::math
