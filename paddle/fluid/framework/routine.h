// Internal.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "paddle/fluid/framework/frame.h"

namespace scull {

class Profiler;
class Registry;

// An operator made for one kind of device.
class Operator {
 public:
  virtual ~Operator() = default;
  virtual void Run(const DeviceContext& context, const Frame& frame) const = 0;
};

// What building any block of a graph needs.
struct BuildScope {
  const Graph& graph;
  const Registry& registry;
  const DeviceContext& context;
  const std::vector<bool>& used;  // for each value, whether anything reads it
};

// One block, with its operators built and the end of each of its values' lives known. Immutable.
class Routine {
 public:
  Routine(const BuildScope& scope, const Block& block);

  const std::vector<ValueId>& arguments() const { return arguments_; }
  const std::vector<ValueId>& results() const { return results_; }
  // What it reads but does not own: parameters, and the values of the blocks around it.
  const std::vector<ValueId>& captures() const { return captures_; }

  // The caller assigns the arguments first, and calls Finish once it has taken the results.
  void Run(const DeviceContext& context, const Frame& frame, Profiler* profiler = nullptr) const;
  void Finish(const Frame& frame) const;

 private:
  struct Step {
    std::unique_ptr<Operator> op;
    std::string type;
    std::string description;        // for messages
    std::vector<ValueId> releases;  // the values that no later step reads
  };

  [[noreturn]] static void RethrowFrom(const Step& step, const Error& error);

  std::vector<Step> steps_;
  std::vector<ValueId> arguments_;
  std::vector<ValueId> results_;
  std::vector<ValueId> captures_;
  std::vector<ValueId> survivors_;  // its own values that no step releases
};

}  // namespace scull
