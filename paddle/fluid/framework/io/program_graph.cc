#include "paddle/fluid/framework/io/program_graph.h"

#include <deque>
#include <map>

#include "paddle/fluid/framework/io/program_attributes.h"
#include "paddle/fluid/framework/io/program_blocks.h"
#include "paddle/fluid/framework/io/program_types.h"

namespace scull::io {
namespace {

using Names = std::set<std::string_view>;

class Converter {
 public:
  explicit Converter(const proto::Program& program) : program_(program) {}

  ProgramGraph Convert() && {
    const proto::Block& main = program_.blocks(0);
    OpenScope(main);
    std::vector<ValueId> parameters = AddParameters();
    for (const proto::Op& op : main.ops()) AddOp(op, graph_.main);

    SCULL_ENFORCE(!fetches_.empty(), "it has no fetch operator, so it was not saved for inference");
    for (const auto& [column, value] : feeds_) graph_.main.arguments.push_back(value);
    for (const auto& [column, value] : fetches_) {
      graph_.main.results.push_back(value);
      graph_.output_names.push_back(graph_.values[value].name);
    }
    graph_.version = program_.version().number();
    return {std::move(graph_), std::move(parameters)};
  }

 private:
  struct Variable {
    const proto::Variable* declaration;
    ValueId value = kNoValue;  // the one written last

    bool is_array() const {
      return declaration->type().container() == proto::VariableType::LOD_TENSOR_ARRAY;
    }
  };

  void OpenScope(const proto::Block& block) {
    auto& scope = scopes_.emplace_back();
    for (const proto::Variable& variable : block.variables()) {
      scope.emplace(variable.name(), Variable{&variable});
    }
  }

  Variable& Find(std::string_view name) {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const auto found = scope->find(name); found != scope->end()) return found->second;
    }
    Fail(ErrorCode::kInvalidArgument, "the variable {} is not declared", name);
  }

  ValueId NewValue(const Variable& variable) {
    return graph_.Add(DeclaredValue(*variable.declaration));
  }

  ValueId Write(std::string_view name) {
    Variable& variable = Find(name);
    return variable.value = NewValue(variable);
  }

  bool IsReadable(std::string_view name) {
    const Variable& variable = Find(name);
    return variable.value != kNoValue || variable.is_array();
  }

  ValueId Read(std::string_view name) {
    SCULL_ENFORCE(IsReadable(name), "it reads {}, which nothing has written", name);
    const ValueId value = Find(name).value;
    return value != kNoValue ? value : Write(name);  // a tensor array starts empty
  }

  std::vector<ValueId> AddParameters() {
    std::vector<ValueId> parameters;
    for (const auto& [name, variable] : scopes_.front()) {
      if (IsStored(*variable.declaration)) parameters.push_back(Write(name));
    }
    return parameters;
  }

  void AddOp(const proto::Op& op, Block& block) {
    try {
      if (op.type() == "feed" && scopes_.size() == 1) {
        AddColumn(op, Write(OnlyVariable(op.outputs())), feeds_);
      } else if (op.type() == "fetch" && scopes_.size() == 1) {
        AddColumn(op, Read(OnlyVariable(op.inputs())), fetches_);
      } else {
        block.nodes.push_back(ToNode(op));
      }
    } catch (const Error& error) {
      Fail(error.code(), "{}: {}", op.type(), error.what());
    }
  }

  static const std::string& OnlyVariable(
      const google::protobuf::RepeatedPtrField<proto::Op::Slot>& slots) {
    SCULL_ENFORCE(slots.size() == 1 && slots[0].variables_size() == 1, "expected one variable");
    return slots[0].variables(0);
  }

  static void AddColumn(const proto::Op& op, ValueId value, std::map<int, ValueId>& columns) {
    const int column = ValueAttributes(op).Get<int>("col");
    SCULL_ENFORCE(columns.emplace(column, value).second, "col {} is taken twice", column);
  }

  Node ToNode(const proto::Op& op) {
    Node node{.type = op.type(), .source_type = op.type(), .attributes = ValueAttributes(op)};
    if (node.type.ends_with("_grad")) node.type = "paddle." + op.type();
    const Names carried = OuterWrites(program_, op);
    AddInputs(op, carried, node);
    for (const int body : BodiesOf(op)) node.blocks.push_back(ToBody(body, carried));
    AddOutputs(op, carried, node);
    return node;
  }

  void AddInputs(const proto::Op& op, const Names& carried, Node& node) {
    const auto add_slot = [&](const std::string& slot, const auto& names) {
      std::vector<ValueId> values;
      for (const std::string& name : names) {
        if (!carried.contains(name) || IsReadable(name)) values.push_back(Read(name));
      }
      node.inputs.Set(slot, values);
    };
    for (const proto::Op::Slot& slot : op.inputs()) add_slot(slot.name(), slot.variables());
    for (const proto::Attribute& attribute : op.attributes()) {
      if (attribute.type() == proto::Attribute::VAR) {
        add_slot(attribute.name(), std::span(&attribute.variable(), 1));
      } else if (attribute.type() == proto::Attribute::VARS) {
        add_slot(attribute.name(), attribute.variable_list());
      }
    }
    std::vector<ValueId> initial;
    for (const std::string_view name : carried) {
      initial.push_back(IsReadable(name) ? Read(name) : NewValue(Find(name)));
    }
    node.inputs.Set(kCarriedSlot, initial);
  }

  // A carried variable is left out of the file's own slots, so that it is written once.
  void AddOutputs(const proto::Op& op, const Names& carried, Node& node) {
    std::vector<ValueId> previous_arrays;
    for (const proto::Op::Slot& slot : op.outputs()) {
      std::vector<ValueId> values;
      for (const std::string& name : slot.variables()) {
        if (carried.contains(name)) continue;
        if (Find(name).is_array()) previous_arrays.push_back(Read(name));
        values.push_back(Write(name));
      }
      node.outputs.Set(slot.name(), values);
    }
    node.inputs.Set(kPreviousSlot, previous_arrays);

    std::vector<ValueId> last;
    for (const std::string_view name : carried) last.push_back(Write(name));
    node.outputs.Set(kCarriedSlot, last);
  }

  Block ToBody(int index, const Names& carried) {
    Block body;
    std::vector<std::pair<Variable*, ValueId>> outside;
    for (const std::string_view name : carried) {
      Variable& variable = Find(name);
      outside.emplace_back(&variable, variable.value);
      // One that has no value yet stays unreadable until the body writes it.
      body.arguments.push_back(IsReadable(name) ? Write(name) : NewValue(variable));
    }

    OpenScope(program_.blocks(index));
    for (const proto::Op& op : program_.blocks(index).ops()) AddOp(op, body);
    scopes_.pop_back();

    for (const auto& [variable, value] : outside) {
      const ValueId last = std::exchange(variable->value, value);
      body.results.push_back(last != kNoValue ? last : body.arguments[body.results.size()]);
    }
    return body;
  }

  const proto::Program& program_;
  Graph graph_;
  // The variables of each open block, outermost first, in byte order of their names.
  std::deque<std::map<std::string_view, Variable>> scopes_;
  std::map<int, ValueId> feeds_;
  std::map<int, ValueId> fetches_;
};

}  // namespace

ProgramGraph ToGraph(const proto::Program& program, const Limits& limits) {
  CheckNesting(program, limits);
  return Converter(program).Convert();
}

}  // namespace scull::io
