// Public: the finished hypotheses of a padded beam search.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// Traces each final beam j of source b back from the last step, starting with p = j:
//
//   out[t, b, j] = ids[t, b, p], and then p = parents[t, b, p]
//
//   ids, parents, out  [steps, sources, beams], all int32 or all int64; may be empty
//
// A parent outside the beams is an error if it is followed, which those of step 0 never are. A GPU
// reports it at the next wait. Either way `out` is then unspecified.
template <typename Context>
class GatherTreeFunctor {
 public:
  void operator()(const Context& context, const Tensor& ids, const Tensor& parents,
                  Tensor* out) const;
};

}  // namespace scull::math
