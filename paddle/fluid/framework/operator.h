// Internal: what an operator is written against.
//
// An operator is a class template on the context. Its constructor runs once, when a plan is made:
// it reads attributes, claims inputs and outputs, and packs constant weights. Run is const, may be
// called from many threads, and only hands tensors to functors, which check them and shape the
// outputs. scale_op.cc is a short example.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "paddle/fluid/framework/routine.h"

namespace scull {

// A node as its operator's constructor sees it. An input that is given but not claimed, or an
// output that is used but not claimed, makes the plan fail: nothing is ignored in silence. Only a
// gradient operator may leave inputs unclaimed.
class OpBuilder {
 public:
  OpBuilder(const BuildScope& scope, const Node& node) : scope_(scope), node_(node) {}

  const std::string& type() const { return node_.type; }
  bool is_gradient() const { return type().ends_with("_grad"); }
  const Attributes& attributes() const { return node_.attributes; }
  // See Graph::version.
  int64_t version() const { return scope_.graph.version; }

  Input In(std::string_view slot);
  OptionalInput OptionalIn(std::string_view slot);
  std::vector<Input> Ins(std::string_view slot);
  Output Out(std::string_view slot);
  // Absent also if nothing reads it, so that the functor can skip it.
  OptionalOutput OptionalOut(std::string_view slot);
  std::vector<Output> Outs(std::string_view slot);

  // The same for values that need not be tensors. A handle tells its kind.
  std::vector<AnyInput> AnyIns(std::string_view slot);
  std::vector<AnyOutput> AnyOuts(std::string_view slot);
  // Exactly one, of that kind.
  AnyInput In(std::string_view slot, ValueKind kind);
  AnyOutput Out(std::string_view slot, ValueKind kind);

  // One of the node's nested blocks, of which it must have `count`.
  Routine Body(size_t index = 0, size_t count = 1);

  // Whether each of these slots is absent or holds only parameters.
  bool AllConstant(std::initializer_list<std::string_view> slots) const;
  // Claims a parameter for packing: its value on the host, or null if the slot is absent. Unless
  // another operator claims it with In(), the plan does not keep it.
  const Tensor* Constant(std::string_view slot);
  std::vector<const Tensor*> Constants(std::string_view slot);
  // What the graph knows of one of a slot's inputs, such as a quantised parameter's scales. Null if
  // there is no such input.
  const Value* Declared(std::string_view slot, size_t index = 0) const;

  // For the plan: checks that all is claimed, and gives the values that Run reads.
  std::vector<ValueId> Finish() const;

 private:
  std::span<const ValueId> ClaimInputs(std::string_view slot, size_t most);
  std::span<const ValueId> ClaimOutputs(std::string_view slot, size_t most);

  const BuildScope& scope_;
  const Node& node_;
  std::vector<std::string> claimed_inputs_;
  std::vector<std::string> claimed_outputs_;
  std::vector<ValueId> reads_;
};

}  // namespace scull
