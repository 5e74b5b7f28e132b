// Internal: the order of scores that beam_search and top_k share on every device.
#pragma once

#include "paddle/fluid/platform/gpu/host_device.h"

namespace scull::math::detail {

// a > b, where NaN is above every number.
template <typename Score>
SCULL_HOST_DEVICE bool ScoresHigher(Score a, Score b) {
  return !(a <= b) && b == b;  // NOLINT(misc-redundant-expression)
}

// A reduction over whatever has Outranks.
struct HigherRank {
  template <typename Candidate>
  SCULL_HOST_DEVICE Candidate operator()(const Candidate& a, const Candidate& b) const {
    return a.Outranks(b) ? a : b;
  }
};

}  // namespace scull::math::detail
