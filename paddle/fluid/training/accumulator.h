// Internal.
#pragma once

#include <vector>

#include "paddle/fluid/training/outcome.h"

namespace scull::training {

// The weighted mean of the outcomes of a step's batches. It keeps its memory from step to step.
class Accumulator {
 public:
  explicit Accumulator(const DeviceContext& context) : context_(context) {}

  void Clear() { weight_ = loss_ = 0; }
  // Its weight is positive.
  void Add(const Outcome& outcome);
  // Ends the sum. It has no weight if nothing was added.
  Outcome Finish();

 private:
  void Start(const Outcome& outcome);

  const DeviceContext& context_;
  double weight_ = 0;
  double loss_ = 0;
  // The first outcome's weight. Sums are in this unit, so that one alone is only copied.
  double unit_ = 0;
  std::vector<SelectedRows> sums_;  // a dense one has only a value
  std::vector<SelectedRows> merged_;
  Tensor scaled_;
  std::vector<Entry> entries_;
};

}  // namespace scull::training
