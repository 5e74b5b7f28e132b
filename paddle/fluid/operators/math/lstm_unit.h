// Public: the element-wise part of one LSTM step, for callers that form the products themselves.
#pragma once

#include "paddle/fluid/operators/math/lstm_compute.h"

namespace scull::math {

struct LstmUnitOptions {
  LstmOptions step;        // its order, activations and cell_clip apply
  double forget_bias = 0;  // added to zf
};

// From z and c to c' and h', as in lstm_compute.h. For peepholes or a projection, give LstmFunctor
// sequences of one step.
//
//   z              [N, 4D], float32 or float64
//   c0             [N, D]
//   hidden, cell   [N, D]: h' and c'
//   gates          [N, 4D], optional: the activated gates, which the gradient needs
//
// Rows may be strided. No output may overlap an input. NaN propagates. The error is that of two
// activations.
template <typename Context>
class LstmUnitFunctor {
 public:
  explicit LstmUnitFunctor(const LstmUnitOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& z, const Tensor& c0, Tensor* hidden,
                  Tensor* cell, Tensor* gates = nullptr) const;

 private:
  LstmUnitOptions options_;
};

// The gradients from the forward call's c0, cell and gates, and the gradients of hidden and cell.
// Either of d_z and d_c0 may be null.
template <typename Context>
class LstmUnitGradFunctor {
 public:
  explicit LstmUnitGradFunctor(const LstmUnitOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& c0, const Tensor& cell, const Tensor& gates,
                  const Tensor& d_hidden, const Tensor& d_cell, Tensor* d_z, Tensor* d_c0) const;

 private:
  LstmUnitOptions options_;
};

}  // namespace scull::math
