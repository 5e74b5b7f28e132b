// Internal: which convolutions a conv_chain can run.
#pragma once

#include "paddle/fluid/inference/passes/images.h"

namespace scull::passes {

struct PackableConv {
  Node chain;  // its one layer, with no terms yet
  int64_t in_channels = 0;
  int64_t out_channels = 0;
  bool channels_last = false;
  // Whether it is fast enough to repay a change of layout before it and another after.
  bool worth_it_alone = false;
  // For each axis, numbers that decide the output's size; empty if that is the input's.
  std::array<Ints, 2> resizing;
};

// Nothing for any other node, and for a convolution whose attributes are wrong: its own operator
// says why.
std::optional<PackableConv> AsChainLayer(const Graph& graph, const Node& node);

}  // namespace scull::passes
