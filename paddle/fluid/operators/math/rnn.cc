// Packing, and the way up through the layers. The way down is in detail/rnn_grad.cc.
#include "paddle/fluid/operators/math/rnn.h"

#include <algorithm>
#include <cstring>

#include "paddle/fluid/operators/math/detail/byte_rows.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/lstm_compute.h"
#include "paddle/fluid/operators/math/detail/rnn_stack.h"
#include "paddle/fluid/operators/math/math_function.h"
#include "paddle/fluid/operators/math/transpose.h"

namespace scull::math {
namespace {

using detail::IfDefined;
using detail::PackedRnn;
using detail::RnnStack;

template <typename Context>
void Pack(const Context& context, RnnCell cell, const RnnParameters& parameters,
          PackedRnn& packed) {
  const detail::PackedWeight::Options by_gate = {.groups = detail::GateCount(cell)};
  Scratch scratch(context);
  const auto on_device = [&](const Tensor* source) {
    if (source == nullptr) return Tensor();
    return source->place() == context.place() ? *source : source->CopyTo(context, context.place());
  };
  const auto pack_transpose = [&](const Tensor* source, const Tensor* scales,
                                  detail::PackedWeight& weight) {
    Tensor transposed(scratch.allocator());
    TransposeFunctor<Context>({.axes = {1, 0}})(context, on_device(source), &transposed);
    weight.Pack(context, transposed,
                {.groups = by_gate.groups, .scales = scales != nullptr ? *scales : Tensor()});
  };
  pack_transpose(parameters.input_weight, parameters.input_weight_scales, packed.products.input);
  pack_transpose(parameters.hidden_weight, parameters.hidden_weight_scales, packed.products.gates);

  const Tensor input_bias = on_device(parameters.input_bias);
  const Tensor hidden_bias = on_device(parameters.hidden_bias);
  if (cell == RnnCell::kLstm && input_bias.defined()) {
    Tensor sum(scratch.allocator());
    RowwiseAddFunctor<Context>()(context, input_bias, hidden_bias, &sum);
    return packed.products.bias.Pack(context, sum, by_gate);
  }
  packed.products.bias.PackIfDefined(context, input_bias, by_gate);
  packed.hidden_bias.PackIfDefined(context, hidden_bias, by_gate);
}

// Where one direction of one layer reads and writes. What is absent is undefined.
struct PassViews {
  Tensor h0, c0, hidden, cell, gates, last_hidden, last_cell;
};

template <typename Context>
void RunLayer(const Context& context, RnnCell cell, const detail::RecurrentInput& input,
              const PackedRnn* weights, std::span<PassViews> directions) {
  detail::LstmPass lstm[2];
  detail::RnnPass others[2];
  for (size_t i = 0; i < directions.size(); ++i) {
    auto& [h0, c0, hidden, cells, gates, last_hidden, last_cell] = directions[i];
    const bool reverse = i == 1;
    if (cell == RnnCell::kLstm) {
      lstm[i] = {detail::LstmOptionsOf(reverse),
                 &weights[i].products,
                 IfDefined(h0),
                 IfDefined(c0),
                 &hidden,
                 IfDefined(cells),
                 IfDefined(gates),
                 IfDefined(last_hidden),
                 IfDefined(last_cell)};
    } else {
      others[i] = {cell,    reverse,          &weights[i],           IfDefined(h0),
                   &hidden, IfDefined(gates), IfDefined(last_hidden)};
    }
  }
  if (cell == RnnCell::kLstm) return detail::LstmForward(context, input, {lstm, directions.size()});
  detail::RnnForward(context, input, {others, directions.size()});
}

// Of a time-major tensor on the host.
void ZeroPadding(const CpuContext& context, Offsets offsets, Tensor* y) {
  const Matrix<std::byte> rows = detail::ByteRows(y);
  const int64_t sequences = y->dim(1);
  const int64_t padded_rows = rows.rows - offsets.back();
  if (padded_rows == 0 || rows.columns == 0) return;
  context.ParallelFor(sequences, padded_rows / sequences * y->columns(),
                      [&](int64_t begin, int64_t end) {
                        for (int64_t step = 0; step < y->dim(0); ++step) {
                          for (int64_t i = begin; i < end; ++i) {
                            if (step >= offsets[i + 1] - offsets[i]) {
                              std::memset(rows[step * sequences + i], 0, rows.columns);
                            }
                          }
                        }
                      });
}

// `weights_from(pass)` gives those of the layer that starts there.
template <typename Context>
void Run(const Context& context, ArgumentCheck& check, const detail::RnnSizes& sizes,
         const RnnInputs& inputs, FunctionRef<const PackedRnn*(int64_t)> weights_from,
         const RnnResults<Tensor>& outputs, Tensor* saved) {
  const RnnStack stack(context, check, sizes, inputs);
  stack.CheckCellState(outputs.last_cell);
  check.Output("y", outputs.y, stack.dtype, stack.output_shape,
               {.strided = true, .lod = inputs.x.lod()});
  check.OptionalOutput("last_hidden", outputs.last_hidden, stack.dtype, stack.StateShape());
  check.OptionalOutput("last_cell", outputs.last_cell, stack.dtype, stack.StateShape());
  check.OptionalOutput("saved", saved, stack.dtype, stack.SavedShape());

  // The CPU walks padded rows where they lie. A GPU's products, and those of the gradient, are over
  // all rows at once, and so need them ragged. So does dropout, to drop the same elements.
  constexpr bool kOnCpu = std::is_same_v<Context, CpuContext>;
  const bool time_major = stack.padded && kOnCpu && saved == nullptr && inputs.dropout == 0;
  const bool unpads = stack.padded && !time_major;
  Scratch scratch(context);
  Tensor input = unpads ? Tensor(scratch.allocator()) : inputs.x;
  if (unpads) UnpaddingFunctor<Context>(stack.padding)(context, inputs.x, stack.lod, &input);

  for (int64_t layer = 0; layer < stack.layers; ++layer) {
    input = detail::DroppedOut(context, inputs, layer, input, scratch);
    Tensor output(scratch.allocator());
    if (saved != nullptr) {
      output = stack.SavedOutput(*saved, layer);
    } else if (layer == stack.layers - 1 && !unpads) {
      output = *outputs.y;
    } else {
      output.Resize(context, stack.dtype, {input.rows(), stack.width()});
    }
    PassViews views[2];
    for (int64_t i = 0; i < stack.directions; ++i) {
      const int64_t pass = layer * stack.directions + i;
      views[i] = {.h0 = detail::StateOf(inputs.h0, pass),
                  .c0 = detail::StateOf(inputs.c0, pass),
                  .hidden = output.Columns(i * stack.units, stack.units),
                  .cell = saved != nullptr ? stack.SavedCell(*saved, pass) : Tensor(),
                  .gates = saved != nullptr ? stack.SavedGates(*saved, pass) : Tensor(),
                  .last_hidden = detail::StateOf(outputs.last_hidden, pass),
                  .last_cell = detail::StateOf(outputs.last_cell, pass)};
    }
    RunLayer(context, stack.options.cell, {input, stack.lod, time_major},
             weights_from(layer * stack.directions), std::span<PassViews>(views, stack.directions));
    input = output;
  }

  if (unpads) {
    PaddingFunctor<Context>(stack.padding)(context, input.WithLod(stack.lod), nullptr, outputs.y);
    outputs.y->set_lod(inputs.x.lod());
  } else if (saved != nullptr) {
    input.WithLod(stack.lod).CopyTo(context, context.place(), outputs.y);
  }
  if constexpr (kOnCpu) {
    if (time_major) ZeroPadding(context, stack.lod[0], outputs.y);
  }
}

}  // namespace

void RnnWeights::Refresh(const DeviceContext& context, std::span<const RnnParameters> parameters) {
  ArgumentCheck check(context, "rnn");
  sizes_ = detail::CheckRnnParameters(check, sizes_.options, parameters, /*host=*/true);
  packed_.resize(parameters.size());
  const auto pack = [&](const auto& device) {
    for (size_t i = 0; i < parameters.size(); ++i) {
      Pack(device, sizes_.options.cell, parameters[i], packed_[i]);
    }
  };
#if SCULL_WITH_GPU
  if (context.place().is_gpu()) return pack(static_cast<const GpuContext&>(context));
#endif
  pack(static_cast<const CpuContext&>(context));
}

template <typename Context>
void RnnFunctor<Context>::operator()(const Context& context, const RnnInputs& inputs,
                                     const RnnWeights& weights, const RnnResults<Tensor>& outputs,
                                     Tensor* saved) const {
  SCULL_ENFORCE(weights.sizes_.options == options_,
                "rnn: the weights were packed for other options");
  weights.packed_[0].products.gates.CheckPackedFor(context, "rnn");
  ArgumentCheck check(context, "rnn");
  Run(
      context, check, weights.sizes_, inputs, [&](int64_t pass) { return &weights.packed_[pass]; },
      outputs, saved);
}

template <typename Context>
void RnnFunctor<Context>::operator()(const Context& context, const RnnInputs& inputs,
                                     std::span<const RnnParameters> parameters,
                                     const RnnResults<Tensor>& outputs, Tensor* saved) const {
  ArgumentCheck check(context, "rnn");
  const detail::RnnSizes sizes =
      detail::CheckRnnParameters(check, options_, parameters, /*host=*/true);
  Scratch scratch(context);
  const detail::PackedWeight temporary(scratch.allocator());
  const PackedRnn blank = {{temporary, temporary, temporary}, temporary};
  PackedRnn layer[] = {blank, blank};
  const auto pack_layer = [&](int64_t pass) -> const PackedRnn* {
    Pack(context, options_.cell, parameters[pass], layer[0]);
    if (options_.bidirectional) Pack(context, options_.cell, parameters[pass + 1], layer[1]);
    return layer;
  };
  Run(context, check, sizes, inputs, pack_layer, outputs, saved);
}

SCULL_INSTANTIATE_FUNCTOR(RnnFunctor);

}  // namespace scull::math
