// Internal.
#pragma once

#include <cstdint>

namespace scull {

// Counts of what this thread has done that a recording of GPU work would not follow.
struct ThreadTally {
  int64_t random_draws = 0;
  int64_t arena_moves = 0;  // buffers on a GPU that larger ones have replaced
};

inline thread_local ThreadTally thread_tally;

}  // namespace scull
