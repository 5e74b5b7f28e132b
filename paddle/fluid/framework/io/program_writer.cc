#include "paddle/fluid/framework/io/program_writer.h"

#include <set>

#include "paddle/fluid/framework/io/attribute_writer.h"
#include "paddle/fluid/framework/io/paddle_spelling.h"
#include "paddle/fluid/framework/io/program_types.h"
#include "paddle/fluid/framework/io/to_variables.h"

namespace scull::io {
namespace {

using Container = proto::VariableType;
using SlotList = google::protobuf::RepeatedPtrField<proto::Op::Slot>;

// Inputs and outputs keep their names. Otherwise a shared name goes to a parameter, or else to the
// variable that is written last.
void MakeNamesUnique(Graph& graph) {
  std::set<std::string> taken = {"", "feed", "fetch"};
  std::set<ValueId> named;
  const auto claim = [&](ValueId id) {
    if (!named.contains(id) && taken.insert(graph.values[id].name).second) named.insert(id);
    return named.contains(id);
  };
  for (const auto* ends : {&graph.main.arguments, &graph.main.results}) {
    for (const ValueId id : *ends) {
      SCULL_ENFORCE(claim(id), "a saved model cannot have an input or output named '{}'",
                    graph.values[id].name);
    }
  }
  std::set<ValueId, std::greater<>> variables;
  ForEachNode(graph.main, [&](const Node& node) {
    for (const Slots* slots : {&node.inputs, &node.outputs}) {
      for (const auto& slot : *slots) variables.insert(slot.values.begin(), slot.values.end());
    }
  });
  for (const ValueId id : variables) {
    if (graph.values[id].constant.defined()) claim(id);
  }
  for (const ValueId id : variables) claim(id);
  for (const ValueId id : variables) {
    while (!claim(id)) graph.values[id].name += fmt::format("_{}", id);
  }
}

proto::Op::Slot& AddSlot(SlotList& slots, const std::string& name) {
  proto::Op::Slot& slot = *slots.Add();
  slot.set_name(name);
  return slot;
}

class ProgramWriter {
 public:
  explicit ProgramWriter(const Graph& graph) : graph_(graph) {}

  SerializedProgram Write() && {
    program_.mutable_version()->set_number(graph_.version);
    const int main = AddBlock(/*parent=*/-1);
    AddVariable(main, "feed", Container::FEED_MINIBATCH).set_persistable(true);
    AddVariable(main, "fetch", Container::FETCH_LIST).set_persistable(true);
    int64_t column = 0;
    for (const ValueId id : graph_.main.arguments)
      AddPort("feed", "feed", Name(id, main), column++);
    for (const Node& node : graph_.main.nodes) AddOp(node, main);
    column = 0;
    for (const ValueId id : graph_.main.results)
      AddPort("fetch", Name(id, main), "fetch", column++);
    SCULL_ENFORCE(column > 0, "the graph has no outputs");
    SCULL_ENFORCE(std::in_range<int>(program_.ByteSizeLong()), "the program exceeds 2 GiB");
    return {program_.SerializeAsString(), std::move(parameters_)};
  }

 private:
  int AddBlock(int parent) {
    proto::Block& block = *program_.add_blocks();
    block.set_index(program_.blocks_size() - 1);
    block.set_parent(parent);
    return block.index();
  }

  proto::Variable& AddVariable(int block, const std::string& name, Container::Container container) {
    proto::Variable& variable = *program_.mutable_blocks(block)->add_variables();
    variable.set_name(name);
    variable.mutable_type()->set_container(container);
    return variable;
  }

  void Declare(const Value& value, int block) {
    if (value.kind == ValueKind::kOther || value.layout != Layout::kAsDeclared ||
        value.scales.defined()) {
      Fail(ErrorCode::kUnsupported, "the variable {} is of a kind that cannot be saved",
           value.name);
    }
    const Tensor& constant = value.constant;
    const proto::TensorType type = constant.defined()
                                       ? ToTensorType(constant.dtype(), constant.shape())
                                       : ToTensorType(value.dtype, value.shape);
    if (value.kind == ValueKind::kSelectedRows) {
      proto::Variable& variable = AddVariable(block, value.name, Container::SELECTED_ROWS);
      *variable.mutable_type()->mutable_selected_rows() = type;
      return;
    }
    const bool is_array = value.kind == ValueKind::kTensorArray;
    proto::Variable& variable = AddVariable(
        block, value.name, is_array ? Container::LOD_TENSOR_ARRAY : Container::LOD_TENSOR);
    Container::LodTensorType& tensor = is_array ? *variable.mutable_type()->mutable_tensor_array()
                                                : *variable.mutable_type()->mutable_lod_tensor();
    *tensor.mutable_tensor() = type;
    tensor.set_lod_levels(value.lod_levels);
    variable.set_persistable(constant.defined());
    if (constant.defined()) parameters_.emplace(value.name, constant);
  }

  // A variable is declared where it is first named, and a parameter in the first block.
  const std::string& Name(ValueId id, int block) {
    const Value& value = graph_.values[id];
    if (declared_.insert(id).second) Declare(value, value.constant.defined() ? 0 : block);
    return value.name;
  }

  proto::Op& NewOp(const std::string& type, int block) {
    proto::Op& op = *program_.mutable_blocks(block)->add_ops();
    op.set_type(type);
    return op;
  }

  void AddPort(const char* type, const std::string& x, const std::string& out, int64_t column) {
    proto::Op& op = NewOp(type, /*block=*/0);
    AddSlot(*op.mutable_inputs(), "X").add_variables(x);
    AddSlot(*op.mutable_outputs(), "Out").add_variables(out);
    AddAttribute(op, "col", proto::Attribute::INT).set_int32_value(static_cast<int32_t>(column));
  }

  void AddSlots(const Slots& slots, int block, SlotList& list) {
    for (const auto& slot : slots) {
      proto::Op::Slot& added = AddSlot(list, slot.name);
      for (const ValueId id : slot.values) added.add_variables(Name(id, block));
    }
  }

  // Whether float32 attributes would show in the results.
  bool NeedsExactAttributes(const Node& node) const {
    for (const auto& slot : node.outputs) {
      const DataType dtype = graph_.values[slot.values[0]].dtype;
      if (dtype == DataType::kFloat64 || (slot.name == "Out" && !IsFloat(dtype))) return true;
    }
    return false;
  }

  void AddOp(Node node, int block) {
    proto::Op& op = NewOp(node.type, block);
    if (const ValueId axis = node.inputs.Single("axis"); axis != kNoValue) {
      AddAttribute(op, "axis", proto::Attribute::VAR).set_variable(Name(axis, block));
      node.inputs.Set("axis", {});
    }
    AddSlots(node.inputs, block, *op.mutable_inputs());
    AddSlots(node.outputs, block, *op.mutable_outputs());
    WriteAttributes(node.attributes, NeedsExactAttributes(node), op);
    if (node.blocks.empty()) return;

    const std::string scopes = fmt::format("@scopes_{}", program_.blocks_size());
    AddVariable(block, scopes, Container::STEP_SCOPES);
    AddSlot(*op.mutable_outputs(), "StepScopes").add_variables(scopes);
    const int body = AddBlock(block);
    AddAttribute(op, "sub_block", proto::Attribute::BLOCK).set_block(body);
    for (const Node& inner : node.blocks[0].nodes) AddOp(inner, body);
  }

  const Graph& graph_;
  proto::Program program_;
  std::set<ValueId> declared_;
  std::map<std::string, Tensor> parameters_;
};

}  // namespace

SerializedProgram Serialize(Graph graph) {
  SpellForPaddle(graph);
  ToVariables(graph);
  MakeNamesUnique(graph);
  return ProgramWriter(graph).Write();
}

}  // namespace scull::io
