// Internal: finds the products and the softmax of attention, however they are spelled.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "paddle/fluid/inference/passes/rewriter.h"

namespace scull::passes {

using Ints = std::vector<int64_t>;

inline const Ints kAsItIs = {0, 1, 2, 3};

// Empty for any node but a transpose.
Ints OrderOf(const Node* node);

// A value of rank 4 as `factor` times `source`, with the source's axes in that order.
struct View {
  ValueId source;
  Ints order = kAsItIs;
  double factor = 1;
};

// Looks through the scalings and transposes that nothing else reads.
View Trace(const Rewriter& rewriter, ValueId value, bool transposed = false);

// beta softmax(alpha Q K^T + mask) V, where alpha and beta include the factors of Q, K and V.
struct Attention {
  std::array<View, 3> qkv;
  ValueId mask = kNoValue;
  double alpha = 1;
  double beta = 1;
};

// The attention whose result, [B, heads, L, d], is `value`.
std::optional<Attention> AsAttention(const Rewriter& rewriter, ValueId value);

}  // namespace scull::passes
