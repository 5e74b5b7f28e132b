// Internal: what the GRU and LSTM operators share.
#pragma once

#include "paddle/fluid/framework/operator.h"
#include "paddle/fluid/operators/flat_gradient.h"
#include "paddle/fluid/operators/math/fc.h"
#include "paddle/fluid/operators/quantized_slots.h"

namespace scull::operators {

// An optional weight, as a struct of parameters holds it.
inline Tensor OrNone(const Tensor* tensor) { return tensor != nullptr ? *tensor : Tensor(); }

// A projection takes each row's dimensions together, as mul does.
inline Tensor AsRows(const Tensor& x) {
  return x.rank() > 2 ? x.Reshape({x.dim(0), x.shape().Product(1, x.rank())}) : x;
}

// The gradients of a cell's input and, if the cell projects it, of WeightX.
template <typename Context>
class InputGradient {
 public:
  InputGradient(OpBuilder& op, const std::string& slot)
      : input_(op.In(slot)),
        weight_(op.OptionalIn("WeightX")),
        d_input_(op.OptionalOut(slot + "@GRAD")),
        d_weight_(op.OptionalOut("WeightX@GRAD")) {}

  // `cell` writes the gradient of the projected input where it is told to, unless that is null.
  void Run(const Context& context, const Frame& frame, FunctionRef<void(Tensor*)> cell) const {
    const Tensor rows = AsRows(frame[input_]);
    FlatGradient d_rows(context, frame[d_input_], &frame[input_], rows.shape());
    if (frame[weight_] == nullptr) return cell(d_rows.get());
    Scratch scratch(context);
    Tensor d_projected(scratch.allocator());
    cell(&d_projected);
    math::FcGradFunctor<Context>()(context, rows, *frame[weight_], d_projected, d_projected,
                                   {d_rows.get(), frame[d_weight_]});
  }

 private:
  Input input_;
  OptionalInput weight_;
  OptionalOutput d_input_;
  OptionalOutput d_weight_;
};

}  // namespace scull::operators
