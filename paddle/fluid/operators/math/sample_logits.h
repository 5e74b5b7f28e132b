// Public: the logits of sampled classes, corrected so that a softmax over them stands in for one
// over all classes. sample_prob.h draws the samples.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct SampleLogitsOptions {
  int64_t labels = 1;                  // T: so many of each row's samples are its labels
  bool remove_accidental_hits = true;  // subtracts 1e20 from any other that equals one of those
};

// out[i, j] = tol(logits[i, samples[i, j]] - tol(ln probabilities[i, j])), where tol turns the
// infinities into +-1e20 and keeps NaN. The error is 2 epsilons of the larger term.
//
//   logits          [N, K], float32 or float64
//   samples         int64 [N, S], labels first; one outside [0, K) is an error
//   probabilities   [N, S] of logits' type
//   out             [N, S]
//   label_columns   optional: int64 [N, T], where the labels are in `out`: 0 to T - 1 in each row
template <typename Context>
class SampleLogitsFunctor {
 public:
  explicit SampleLogitsFunctor(const SampleLogitsOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& logits, const Tensor& samples,
                  const Tensor& probabilities, Tensor* out, Tensor* label_columns) const;

 private:
  SampleLogitsOptions options_;
};

// dlogits[i, k] = the sum of dout[i, j] over all j with samples[i, j] = k, accidental hits too.
// `logits` gives only its type and shape.
template <typename Context>
class SampleLogitsGradFunctor {
 public:
  void operator()(const Context& context, const Tensor& logits, const Tensor& samples,
                  const Tensor& dout, Tensor* dlogits) const;
};

}  // namespace scull::math
