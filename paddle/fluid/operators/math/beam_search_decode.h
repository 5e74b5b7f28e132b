// Public: turns the steps of a beam search into whole hypotheses. It runs on the host.
#pragma once

#include <span>

#include "paddle/fluid/framework/tensor.h"

namespace scull::math {

// Each source starts from its rows in the last step where it has any, and follows their parents
// back to step 0.
//
//   ids, scores   for each step, what BeamSearchFunctor selected: one int64 and one float32 or
//                 float64 for each row, on the host. Level 0 of the ids' LoD groups prefixes by
//                 source; level 1 groups rows by prefix, which is a row of the step before.
//   sentence_ids, sentence_scores
//                 [tokens] on the context's device, with the LoD source -> hypothesis -> token.
//                 Each token carries its step's score.
//
// Repeats of `end_id` at the end collapse to one. A source's hypotheses are sorted by their last
// score, best first; ties keep their order, and NaN comes last. There is no gradient.
void BeamSearchDecode(const DeviceContext& context, std::span<const Tensor> ids,
                      std::span<const Tensor> scores, int64_t end_id, Tensor* sentence_ids,
                      Tensor* sentence_scores);

}  // namespace scull::math
