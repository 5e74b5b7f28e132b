// Internal: which operators work on float16 and bfloat16, for the pass in half_precision.h.
#pragma once

#include <string_view>

#include "paddle/fluid/framework/graph.h"

namespace scull {

// Lists are names with a space between them.
struct HalfRule {
  enum class Kind {
    kLeads,    // gains from halves, so its operands are cast down for it
    kFollows,  // takes halves only if it needs no cast
  };

  bool IsOperand(std::string_view slot) const;
  bool IsMask(std::string_view slot) const { return slot == mask; }
  bool IsResult(std::string_view slot) const;

  Kind kind;
  std::string_view types;
  // The slots that all have the type in which it works.
  std::string_view operands;
  std::string_view results;
  // An input that is added to scores, where any huge negative number has the same effect.
  std::string_view mask = {};
};

// Null for a node that stays in float32.
const HalfRule* HalfRuleOf(const Node& node);

// Whether the node reads only the shape or the LoD of that input.
bool IgnoresElements(const Node& node, std::string_view slot);

}  // namespace scull
