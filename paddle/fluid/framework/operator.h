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

#include "paddle/fluid/framework/graph.h"
#include "paddle/fluid/framework/tensor.h"

namespace scull {

// Handles to a node's tensors, which a Frame resolves without any look-up.
// clang-format off
struct Input { ValueId id; };
struct OptionalInput { ValueId id = kNoValue; };
struct Output { ValueId id; };
struct OptionalOutput { ValueId id = kNoValue; };
// clang-format on

// The values of one run.
class Frame {
 public:
  explicit Frame(std::span<Tensor> values) : values_(values) {}

  const Tensor& operator[](Input input) const { return values_[input.id]; }
  const Tensor* operator[](OptionalInput input) const { return Find(input.id); }
  Tensor* operator[](Output output) const { return Find(output.id); }
  Tensor* operator[](OptionalOutput output) const { return Find(output.id); }

 private:
  Tensor* Find(ValueId id) const { return id != kNoValue ? &values_[id] : nullptr; }

  std::span<Tensor> values_;
};

// A node as its operator's constructor sees it. An input that is given but not claimed, or an
// output that is used but not claimed, makes the plan fail: nothing is ignored in silence.
class OpBuilder {
 public:
  OpBuilder(const Graph& graph, const Node& node, const std::vector<bool>& used)
      : graph_(graph), node_(node), used_(used) {}

  const std::string& type() const { return node_.type; }
  const Attributes& attributes() const { return node_.attributes; }

  Input In(std::string_view slot);
  OptionalInput OptionalIn(std::string_view slot);
  std::vector<Input> Ins(std::string_view slot);
  Output Out(std::string_view slot);
  // Absent also if nothing reads it, so that the functor can skip it.
  OptionalOutput OptionalOut(std::string_view slot);
  std::vector<Output> Outs(std::string_view slot);

  // Whether each of these slots is absent or holds only parameters.
  bool AllConstant(std::initializer_list<std::string_view> slots) const;
  // Claims a parameter for packing: its value on the host, or null if the slot is absent. Unless
  // another operator claims it with In(), the plan does not keep it.
  const Tensor* Constant(std::string_view slot);

  // For the plan: checks that all is claimed, and gives the values that Run reads.
  std::vector<ValueId> Finish() const;

 private:
  std::span<const ValueId> ClaimInputs(std::string_view slot, size_t most);
  std::span<const ValueId> ClaimOutputs(std::string_view slot, size_t most);

  const Graph& graph_;
  const Node& node_;
  const std::vector<bool>& used_;
  std::vector<std::string> claimed_inputs_;
  std::vector<std::string> claimed_outputs_;
  std::vector<ValueId> reads_;
};

// An operator made for one kind of device.
class Operator {
 public:
  virtual ~Operator() = default;
  virtual void Run(const DeviceContext& context, const Frame& frame) const = 0;
};

}  // namespace scull
