// Internal.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "paddle/fluid/framework/registry.h"

namespace scull {

// A graph made ready for one device: its operators built, its weights packed, and the end of each
// value's life known. It is immutable, so all runs share it, and it does not refer to the graph.
class Plan {
 public:
  struct Step {
    std::unique_ptr<Operator> op;
    std::string type;
    std::string description;        // for messages
    std::vector<ValueId> releases;  // the values that no later step reads
  };

  struct Constant {
    ValueId id;
    Tensor value;  // on the device
  };

  // Throws kUnsupported, and lists them all, if the registry lacks any of the graph's operators.
  Plan(const Graph& graph, const Registry& registry, const DeviceContext& context);

  const std::vector<Step>& steps() const { return steps_; }
  // The parameters that are read at run time. Those that operators have packed are not kept.
  const std::vector<Constant>& constants() const { return constants_; }
  const std::vector<ValueId>& inputs() const { return inputs_; }
  const std::vector<ValueId>& outputs() const { return outputs_; }
  size_t value_count() const { return value_count_; }

 private:
  std::vector<Step> steps_;
  std::vector<Constant> constants_;
  std::vector<ValueId> inputs_;
  std::vector<ValueId> outputs_;
  size_t value_count_;
};

// Throws `error` again, with the step that it came from in front.
[[noreturn]] void RethrowFrom(const Plan::Step& step, const Error& error);

}  // namespace scull
