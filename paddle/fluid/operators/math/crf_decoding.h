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

struct ViterbiOptions {
  // Whether the transitions' last row is also `start`, and the one before it also `end`. If not,
  // both are zeros.
  bool include_bos_eos_tag = true;
};

// The same search with a square matrix of steps. It also gives each path's score.
//
//   emission    [B, L, K]
//   transition  [K, K]: `step`. With include_bos_eos_tag, K is at least 2.
//   length      B int64 values in [0, L]. On a GPU this waits for them, since they size `path`.
//   score       [B] of emission's type; 0 for an empty sequence
//   path        int64 [B, the largest length], with 0 in the padding
template <typename Context>
class ViterbiDecodeFunctor {
 public:
  explicit ViterbiDecodeFunctor(const ViterbiOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& emission, const Tensor& transition,
                  const Tensor& length, Tensor* score, Tensor* path) const;

 private:
  ViterbiOptions options_;
};

}  // namespace scull::math
