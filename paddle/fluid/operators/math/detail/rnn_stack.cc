#include "paddle/fluid/operators/math/detail/rnn_stack.h"

#include <algorithm>

#include "paddle/fluid/operators/math/detail/weight_check.h"

namespace scull::math::detail {
namespace {

int64_t DirectionsOf(const RnnOptions& options) { return options.bidirectional ? 2 : 1; }

Lod LodOfPadded(const DeviceContext& context, const Tensor& x, const Tensor* lengths) {
  Scratch scratch(context);
  const int64_t longest = x.dim(0);
  const std::span<int64_t> offsets = scratch.TakeHost<int64_t>(x.dim(1) + 1);
  const std::span<int64_t> ends = offsets.subspan(1);
  if (lengths == nullptr) {
    std::fill(ends.begin(), ends.end(), longest);
  } else if (lengths->dtype() == DataType::kInt32) {
    std::copy_n(HostValues<int32_t>(context, *lengths, scratch).begin(), ends.size(), ends.begin());
  } else {
    std::copy_n(HostValues<int64_t>(context, *lengths, scratch).begin(), ends.size(), ends.begin());
  }
  offsets[0] = 0;
  for (size_t i = 0; i < ends.size(); ++i) {
    SCULL_ENFORCE(ends[i] >= 0 && ends[i] <= longest,
                  "rnn: the length of sequence {} must be from 0 to {}, got {}", i, longest,
                  ends[i]);
    ends[i] += offsets[i];
  }
  return Lod(offsets, context.host_cache());
}

}  // namespace

RnnSizes CheckRnnParameters(ArgumentCheck& check, const RnnOptions& options,
                            std::span<const RnnParameters> parameters, bool host) {
  const int64_t directions = DirectionsOf(options);
  const int64_t passes = std::ssize(parameters);
  SCULL_ENFORCE(passes > 0 && passes % directions == 0,
                "rnn: expected {} set(s) of parameters for each layer, got {} in all", directions,
                passes);
  RnnSizes sizes = {.options = options, .passes = passes};
  const ArgumentCheck::Rules rules = {.host = host};
  const Tensor none;
  for (int64_t pass = 0; pass < passes; ++pass) {
    const RnnParameters& p = parameters[pass];
    SCULL_ENFORCE(p.input_weight != nullptr && p.hidden_weight != nullptr &&
                      (p.input_bias != nullptr) == (p.hidden_bias != nullptr),
                  "rnn: parameters {} must have both weights, and both biases or neither", pass);
    const auto hidden_weight = check.Input("hidden_weight", p.hidden_weight, rules).Rank(2);
    const auto input_weight = check.Input("input_weight", p.input_weight, rules).Rank(2);
    if (pass == 0) {
      sizes.dtype = ArithmeticType(*p.hidden_weight);
      sizes.input_width = p.input_weight->dim(1);
      sizes.units = p.hidden_weight->dim(1);
    }
    const int64_t rows = GateCount(options.cell) * sizes.units;
    const auto check_type = [&](const auto& checked, const Tensor* weight, const Tensor* scales) {
      CheckWeightType(check, checked, *weight, scales != nullptr ? *scales : none, sizes.dtype,
                      rows);
      if (!host) checked.Float();  // the gradient takes no int8 and no halves
    };
    check_type(hidden_weight, p.hidden_weight, p.hidden_weight_scales);
    check_type(input_weight, p.input_weight, p.input_weight_scales);
    hidden_weight.Dims({rows, sizes.units}).Must(sizes.units > 0, "have at least one unit");
    input_weight.Dims({rows, pass < directions ? sizes.input_width : directions * sizes.units});
    check.Input("input_bias", p.input_bias, rules).Type(sizes.dtype).Dims({rows});
    check.Input("hidden_bias", p.hidden_bias, rules).Type(sizes.dtype).Dims({rows});
  }
  return sizes;
}

RnnStack::RnnStack(const DeviceContext& context, ArgumentCheck& check, const RnnSizes& sizes,
                   const RnnInputs& inputs)
    : RnnSizes(sizes),
      directions(DirectionsOf(options)),
      layers(passes / directions),
      padded(inputs.x.rank() == 3),
      output_shape(inputs.x.shape()) {
  const Tensor& x = inputs.x;
  const auto checked = check.Input("x", x, {.strided = true}).Type(dtype);
  const auto lengths = check.Input("lengths", inputs.lengths, {.host = true});
  lengths.Must(padded, "come with a padded x, of rank 3");
  if (padded) {
    checked.Dims({-1, -1, input_width});
    lengths.Types({DataType::kInt32, DataType::kInt64}).Numel(x.dim(1));
    padding = {.layout = PadLayout::kLengthBatchWidth, .padded_length = x.dim(0)};
    lod = LodOfPadded(context, x, inputs.lengths);
  } else {
    checked.Dims({-1, input_width}).LodLevels(1);
    lod = x.lod();
  }
  output_shape[x.rank() - 1] = width();
  CheckCellState(inputs.c0);
  check.Input("h0", inputs.h0).Type(dtype).Dims(StateShape());
  check.Input("c0", inputs.c0).Type(dtype).Dims(StateShape());
}

void RnnStack::CheckCellState(const Tensor* state) const {
  SCULL_ENFORCE(state == nullptr || options.cell == RnnCell::kLstm,
                "rnn: only the LSTM has a cell state");
}

int64_t RnnStack::SavedWidth() const {
  return units * (options.cell == RnnCell::kLstm ? 5 : options.cell == RnnCell::kGru ? 4 : 0);
}

Shape RnnStack::SavedShape() const {
  return {layers, steps(), width() + directions * SavedWidth()};
}

Tensor RnnStack::SavedLayer(const Tensor& saved, int64_t layer) const {
  return saved.Slice(layer, 1).Reshape({steps(), saved.columns()});
}

Tensor RnnStack::SavedPart(const Tensor& saved, int64_t pass, int64_t first, int64_t count) const {
  if (first + count > SavedWidth()) return {};
  return SavedLayer(saved, pass / directions)
      .Columns(width() + pass % directions * SavedWidth() + first, count);
}

Tensor RnnStack::SavedOutput(const Tensor& saved, int64_t layer) const {
  return SavedLayer(saved, layer).Columns(0, width());
}

Tensor RnnStack::SavedGates(const Tensor& saved, int64_t pass) const {
  return SavedPart(saved, pass, 0, 4 * units);
}

Tensor RnnStack::SavedCell(const Tensor& saved, int64_t pass) const {
  return SavedPart(saved, pass, 4 * units, units);
}

}  // namespace scull::math::detail
