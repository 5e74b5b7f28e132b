// Internal: what a program file of either format is read into.
#pragma once

#include <vector>

#include "paddle/fluid/framework/graph.h"
#include "paddle/fluid/framework/limits.h"
#include "paddle/fluid/platform/limit_error.h"

namespace scull::io {

struct ProgramGraph {
  Graph graph;
  // The values whose constants are still to be read, in the order of a combined weights file.
  std::vector<ValueId> parameters;
};

// The main block has the depth 0.
inline void CheckDepth(int depth, const Limits& limits) {
  if (depth <= limits.nesting) return;
  FailAtLimit(ErrorCode::kUnsupported, fmt::format("blocks are nested {} deep", depth), "nesting",
              limits.nesting);
}

}  // namespace scull::io
