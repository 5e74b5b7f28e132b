// Public: the loss of connectionist temporal classification (CTC), and its gradient.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct CtcOptions {
  int64_t blank = 0;
  // A label with too few steps to align has a loss of 0, and not of infinity.
  bool zero_if_too_long = false;
  // Divides each sequence's gradient, but not its loss, by its number of steps.
  bool norm_by_times = false;
};

// S sequences of logits over K classes, and their labels. Either form:
//
//                   ragged                        padded; the padding is never read
//   logits          [rows, K], one LoD level      [L, S, K]
//   label           [M, 1], one LoD level         [S, M]
//   logits_length   null                          S values in [0, L]
//   label_length    null                          S values in [0, M]
//
// The logits are float32 or float64, and their rows may lie apart; the rest is int32 or int64. A
// label that is the blank, or outside [0, K), is an error. Sequences and labels may be empty.
struct CtcInputs {
  const Tensor& logits;
  const Tensor& label;
  const Tensor* logits_length = nullptr;
  const Tensor* label_length = nullptr;
};

// loss = -ln of the probability, under softmax(logits), of all paths that give the label once
// repeats are merged and blanks dropped. It is [S, 1].
//
// Paths are summed as logarithms in float64, so each step adds only the error of a log-softmax. A
// row that softmax turns into NaN gives NaN. A sequence's loss does not depend on the others.
template <typename Context>
class CtcLossFunctor {
 public:
  explicit CtcLossFunctor(const CtcOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const CtcInputs& inputs, Tensor* loss) const;

 private:
  CtcOptions options_;
};

// dlogits = dloss (softmax(logits) - the share of those paths that has the class at that step). It
// is like logits, with 0 in the padding and for a label that is too long. Where -infinity among the
// logits bars every path, it has no meaning. It needs nothing from the forward pass.
template <typename Context>
class CtcLossGradFunctor {
 public:
  explicit CtcLossGradFunctor(const CtcOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const CtcInputs& inputs, const Tensor& dloss,
                  Tensor* dlogits) const;

 private:
  CtcOptions options_;
};

}  // namespace scull::math
