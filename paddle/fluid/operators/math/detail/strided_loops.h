// Internal: nested loops over several arrays at once, with as few levels as their strides allow.
#pragma once

#include <array>
#include <cstdint>

#include "paddle/fluid/framework/shape.h"

namespace scull::math::detail {

// Loop 0 is the innermost. Those from `rank` on run once.
template <int kArrays>
struct StridedLoops {
  static constexpr int kMaxRank = Shape::kMaxRank + 1;
  using Offsets = std::array<int64_t, kArrays>;

  struct Loop {
    int64_t size = 1;
    Offsets strides = {};
  };

  // Puts a loop around the others, or lengthens the outermost one if that visits the same elements.
  constexpr void Wrap(int64_t size, const Offsets& strides) {
    if (size == 1) return;
    bool continues = rank > 0;
    for (int array = 0; continues && array < kArrays; ++array) {
      continues = strides[array] == loops[rank - 1].size * loops[rank - 1].strides[array];
    }
    if (continues) {
      loops[rank - 1].size *= size;
    } else {
      loops[rank++] = {size, strides};
    }
  }

  // The number of turns of the loops from `first` outwards.
  constexpr int64_t Count(int first = 0) const {
    int64_t count = 1;
    for (int level = first; level < rank; ++level) count *= loops[level].size;
    return count;
  }

  // Where each array is at that turn.
  constexpr Offsets At(int64_t turn, int first = 0) const {
    Offsets offsets = {};
    for (int level = first; level < rank; ++level) {
      const Loop& loop = loops[level];
      const int64_t outer = level + 1 < rank ? turn / loop.size : 0;
      for (int array = 0; array < kArrays; ++array) {
        offsets[array] += (turn - outer * loop.size) * loop.strides[array];
      }
      turn = outer;
    }
    return offsets;
  }

  int rank = 0;
  Loop loops[kMaxRank];
};

}  // namespace scull::math::detail
