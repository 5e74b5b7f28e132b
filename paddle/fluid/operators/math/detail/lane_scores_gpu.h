// Internal, for GPU sources: the scores that one lane of beam_search or top_k holds in registers.
#pragma once

#include <cstdint>

#include "paddle/fluid/operators/math/detail/ranking.h"
#include "paddle/fluid/platform/gpu/device.h"

namespace scull::math::detail {

template <typename Score, int kItems>
struct LaneScores {
  struct Item {
    Score score;
    int index;
  };

  // Removes the best one that is left, of which there must be some. Of equal ones it is the first.
  __device__ __forceinline__ Item Pop() {
    Item best = {0, -1};
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      if ((left >> i & 1) && (best.index < 0 || ScoresHigher(scores[i], best.score))) {
        best = {scores[i], i};
      }
    }
    left ^= 1u << best.index;
    return best;
  }

  Score scores[kItems] = {};
  uint32_t left = 0;  // a bit for each item
};

}  // namespace scull::math::detail
