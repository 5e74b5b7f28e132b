// Internal: the checks and layouts that rnn's forward and gradient share.
#pragma once

#include "paddle/fluid/framework/argument_check.h"
#include "paddle/fluid/operators/math/detail/rnn_cells.h"
#include "paddle/fluid/operators/math/dropout.h"
#include "paddle/fluid/operators/math/sequence_padding.h"

namespace scull::math::detail {

RnnSizes CheckRnnParameters(ArgumentCheck& check, const RnnOptions& options,
                            std::span<const RnnParameters> parameters, bool host);

// A stack of layers with its checked inputs.
struct RnnStack : RnnSizes {
  RnnStack(const DeviceContext& context, ArgumentCheck& check, const RnnSizes& sizes,
           const RnnInputs& inputs);

  // Of a layer's output.
  int64_t width() const { return directions * units; }
  int64_t steps() const { return lod[0].back(); }
  Shape StateShape() const { return {passes, std::ssize(lod[0]) - 1, units}; }
  // Throws if there is one, unless the cell is the LSTM.
  void CheckCellState(const Tensor* state) const;

  // Each ragged row of a layer holds its output, and then what each direction saves.
  Shape SavedShape() const;
  Tensor SavedOutput(const Tensor& saved, int64_t layer) const;
  // Undefined where the cell has none.
  Tensor SavedGates(const Tensor& saved, int64_t pass) const;
  Tensor SavedCell(const Tensor& saved, int64_t pass) const;

  int64_t directions;
  int64_t layers;
  bool padded;
  PaddingOptions padding;
  Shape output_shape;
  Lod lod;  // of the sequences as ragged rows

 private:
  int64_t SavedWidth() const;
  Tensor SavedLayer(const Tensor& saved, int64_t layer) const;
  Tensor SavedPart(const Tensor& saved, int64_t pass, int64_t first, int64_t count) const;
};

inline LstmOptions LstmOptionsOf(bool reverse) {
  return {.reverse = reverse, .order = LstmGateOrder::kIfgo};
}

// One pass's part of optional states. Undefined if they are absent.
inline Tensor StateOf(const Tensor* states, int64_t pass) {
  return states != nullptr ? states->Slice(pass, 1) : Tensor();
}

// The ragged rows that enter a layer above the first, or their gradient, after dropout.
template <typename Context>
Tensor DroppedOut(const Context& context, const RnnInputs& inputs, int64_t layer,
                  const Tensor& rows, Scratch& scratch) {
  if (layer == 0 || inputs.dropout == 0) return rows;
  const RandomBits of_layer = inputs.stream[layer];
  Tensor dropped(scratch.allocator());
  DropoutFunctor<Context>({inputs.dropout})(context, {of_layer.low, of_layer.high}, rows, &dropped);
  return dropped;
}

inline Tensor* IfDefined(Tensor& tensor) { return tensor.defined() ? &tensor : nullptr; }

}  // namespace scull::math::detail
