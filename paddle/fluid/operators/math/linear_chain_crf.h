// Public: the loss of a linear-chain conditional random field, and its gradient.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// The negative log-likelihood of each sequence's labels,
//
//   loss = ln(the sum of e^score(y) over all paths y) - score(label),
//
// with the score of a path as in crf_decoding.h.
//
//   emission    [rows, K], or with `length` [S, L, K]; float32 or float64; its rows may lie apart.
//               K is at least 1.
//   transition  [K + 2, K] of the same type: the row `start`, the row `end`, then `step`.
//   label       int32 or int64, one for each row of emission; a tag outside [0, K) is an error.
//               Without `length`, its one LoD level gives the sequences, or else emission's does.
//   length      optional: S int32 or int64 values in [0, L]. Padding is never read.
//   loss        [S, 1]; 0 for an empty sequence
//
// Scores may have any size, and -infinity forbids a tag or a step. NaN gives NaN. Each step adds an
// error of a few epsilons of its largest score. A sequence's loss does not depend on the others.
template <typename Context>
class LinearChainCrfFunctor {
 public:
  void operator()(const Context& context, const Tensor& emission, const Tensor& transition,
                  const Tensor& label, const Tensor* length, Tensor* loss) const;
};

// The gradient of a score is dloss times its probability of being on the path, less the times that
// it is on the labels' path. The two may cancel, so expect an error of a few epsilons of each. It
// needs nothing from the forward pass.
//
//   dloss         [S, 1]
//   demission     optional; like emission, with 0 in the padding
//   dtransition   optional; like transition
template <typename Context>
class LinearChainCrfGradFunctor {
 public:
  void operator()(const Context& context, const Tensor& emission, const Tensor& transition,
                  const Tensor& label, const Tensor* length, const Tensor& dloss, Tensor* demission,
                  Tensor* dtransition) const;
};

}  // namespace scull::math
