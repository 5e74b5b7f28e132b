#pragma once

#include <span>
#include <string>

#include "paddle/fluid/framework/graph.h"
#include "tests/fuzz/choices.h"

namespace scull::test::fuzz {

// A model, and its inputs in order.
struct Specimen {
  Graph graph;
  std::vector<Tensor> inputs;
};

// Makes one change that a file could hold: values are still written before they are read, and a
// body still matches what its node carries. It may borrow from `others`. Says what it has changed.
std::string Mutate(Specimen& specimen, std::span<const Specimen> others, Choices& choices);

}  // namespace scull::test::fuzz
