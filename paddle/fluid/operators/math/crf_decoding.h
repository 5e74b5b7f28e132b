// Public: the best tag path through a linear-chain conditional random field (Viterbi).
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// For each sequence, the tags y that maximise
//
//   start[y_0] + sum of emission[t, y_t] + sum of step[y_(t-1), y_t] + end[y_last].
//
//   emission    [rows, K] with one LoD level, or with `length` [B, L, K]; float32 or float64; its
//               rows may lie apart. K is at least 1.
//   transition  [K + 2, K] of the same type: the row `start`, the row `end`, then `step`.
//   length      optional: B int64 values in [0, L]. Padding is never read.
//   label       optional: one int64 for each element of `path`.
//   path        int64 [rows, 1] with emission's LoD, or [B, L] with 0 in the padding. With `label`
//               it holds 1 where the best tag equals the label, and else 0.
//
// Sequences may be empty. Ties go to the lowest tag, decided from the last step backwards. A score
// of NaN counts as -infinity, so every tag is in [0, K) whatever the input. Scores are summed in
// their own type and in step order, which gives one path on every device. There is no gradient.
template <typename Context>
class CrfDecodingFunctor {
 public:
  void operator()(const Context& context, const Tensor& emission, const Tensor& transition,
                  const Tensor* length, const Tensor* label, Tensor* path) const;
};

}  // namespace scull::math
