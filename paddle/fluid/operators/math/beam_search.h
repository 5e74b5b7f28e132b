// Public: one step of beam search, for any number of sources and any beam size.
#pragma once

#include <cstdint>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct BeamSearchOptions {
  int64_t beam_size = 1;
  int64_t end_id = 0;
  int level = 0;            // the level of scores' LoD that groups prefixes by source
  bool accumulated = true;  // false if `scores` holds the probabilities of this step alone
};

// Extends each source's prefixes by one token and keeps its `beam_size` best candidates.
//
//   pre_ids          P int64 values: the last token of each prefix.
//   pre_scores       P values of scores' type.
//   ids              optional: int64 [P, W]. Without it, a candidate's token is its column.
//   scores           [P, W] with a LoD; float32 or float64, and on a GPU float16 or bfloat16, which
//                    are ranked in float32. P and W are below 2^31. Rows of `ids` and `scores` may
//                    lie apart.
//   selected_ids     int64 [n, 1], ordered by prefix and then by rank. Level 0 of its LoD gives
//                    each source's prefixes, and level 1 each prefix's rows.
//   selected_scores  [n, 1] of scores' type, with the same LoD.
//   parents          optional: int32 [n], the prefix of each row.
//
// A prefix whose last token is end_id is finished, and offers one candidate: end_id, with its
// pre_score. Any other offers W, which score scores[p, w] if `accumulated` and else
// pre_scores[p] + ln scores[p, w]. A source that keeps only finished prefixes selects nothing.
//
// Ties are broken as on Paddle's CPU, on every device:
//   1. Between prefixes, the later one ranks higher.
//   2. Within a prefix, the earlier column ranks higher.
//   3. The last place of a full beam goes to the last column of its prefix with that same score,
//      if that column comes after all kept candidates in row-major order.
// NaN ranks above every number, so it shows in the result. Devices may differ in the last bit of a
// logarithm. A GPU waits for the device once, to learn n. There is no gradient.
template <typename Context>
class BeamSearchFunctor {
 public:
  explicit BeamSearchFunctor(const BeamSearchOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& pre_ids, const Tensor& pre_scores,
                  const Tensor* ids, const Tensor& scores, Tensor* selected_ids,
                  Tensor* selected_scores, Tensor* parents) const;

 private:
  BeamSearchOptions options_;
};

}  // namespace scull::math
