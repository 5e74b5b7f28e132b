// Internal: the one form that every model file is read into.
#pragma once

#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle/fluid/framework/attributes.h"
#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/function_ref.h"

namespace scull {

// An index into Graph::values.
using ValueId = int32_t;
inline constexpr ValueId kNoValue = -1;

enum class ValueKind { kTensor, kSelectedRows, kTensorArray, kOther };

// How a value's dimensions are ordered in memory, where a pass has changed that.
enum class Layout { kAsDeclared, kChannelsLast };

// Something that is assigned once. A variable that a file overwrites becomes several values.
struct Value {
  std::string name;
  ValueKind kind = ValueKind::kTensor;
  Layout layout = Layout::kAsDeclared;
  // What the file declares. It describes and does not bind: real models run at other sizes.
  DataType dtype = DataType::kFloat32;
  Shape shape;
  int lod_levels = 0;
  // Defined for a parameter, and on the host.
  Tensor constant;
  // Defined if `constant` is int8 and stands for floats: see docs/quantization.md.
  Tensor scales;
};

// A node's inputs or outputs: lists of values, by the name of their slot.
class Slots {
 public:
  struct Slot {
    std::string name;
    std::vector<ValueId> values;
  };

  Slots() = default;
  Slots(std::initializer_list<Slot> slots);

  // A slot with no values is the same as an absent one.
  void Set(std::string_view name, std::span<const ValueId> values);
  std::span<const ValueId> operator[](std::string_view name) const;
  // The slot's value if it has exactly one, or else kNoValue.
  ValueId Single(std::string_view name) const;

  auto begin() const { return slots_.begin(); }
  auto end() const { return slots_.end(); }
  auto begin() { return slots_.begin(); }
  auto end() { return slots_.end(); }

 private:
  std::vector<Slot> slots_;
};

// A node with bodies takes the outer variables that they write in this input slot, and gives their
// last values in the output slot of the same name. Each body's arguments and results match them.
inline constexpr std::string_view kCarriedSlot = "@carried";

// A node that writes into a tensor array takes the array as it was before in this input slot.
inline constexpr std::string_view kPreviousSlot = "@previous";

struct Block;

struct Node {
  std::string type;
  // The type as the file spells it, for messages. After fusion, all of them: "mul+elementwise_add".
  std::string source_type;
  Slots inputs;
  Slots outputs;
  Attributes attributes;
  // The bodies of a loop or a branch. They may read the values around them.
  std::vector<Block> blocks;
};

// Nodes in the order in which they run. The arguments and results of the main block are the
// model's inputs and outputs; those of a body are what it carries from one turn to the next.
struct Block {
  std::vector<ValueId> arguments;
  std::vector<Node> nodes;
  std::vector<ValueId> results;
};

struct Graph {
  ValueId Add(Value value);

  std::deque<Value> values;  // not a vector, so that Add leaves references to them valid
  Block main;
  // The names by which users know main.results, whichever values a pass puts there.
  std::vector<std::string> output_names;
  // The release that wrote the program, as major * 10^6 + minor * 10^3 + patch; 0 if unknown.
  int64_t version = 0;
};

// Visits the nodes of a block and of all bodies within it.
void ForEachNode(const Block& block, FunctionRef<void(const Node&)> visit);

// For each value, how often a node reads it or a block gives it as a result.
std::vector<int> CountUses(const Graph& graph);

// "gru (output gru_0.tmp_0)", in the file's own words.
std::string Describe(const Graph& graph, const Node& node, const std::vector<bool>& used);

}  // namespace scull
