#include "paddle/fluid/framework/io/to_variables.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace scull::io {
namespace {

using Ids = std::vector<ValueId>;
using Nodes = std::vector<Node>;

// Outputs that Paddle updates in place, and their inputs.
constexpr std::pair<const char*, const char*> kRunningStatistics[] = {{"MeanOut", "Mean"},
                                                                      {"VarianceOut", "Variance"}};

Node Unary(const char* type, ValueId x, ValueId out) {
  return {type, type, {{"X", {x}}}, {{"Out", {out}}}};
}

// X and Out list the variables around the body that it reads and writes. What it writes and does
// not carry is its own.
Node Loop(ValueId condition, const Ids& carried, Nodes body) {
  std::set<ValueId> read;
  std::set<ValueId> written;
  for (const Node& node : body) {
    for (const auto& slot : node.inputs) read.insert(slot.values.begin(), slot.values.end());
    for (const auto& slot : node.outputs) written.insert(slot.values.begin(), slot.values.end());
  }
  const std::set<ValueId> outer(carried.begin(), carried.end());
  const auto is_own = [&](ValueId id) { return id != condition && !outer.contains(id); };
  std::erase_if(read, [&](ValueId id) { return written.contains(id) && is_own(id); });
  std::erase_if(written, is_own);
  Node loop = {"while",
               "while",
               {{"X", {read.begin(), read.end()}}, {"Condition", {condition}}},
               {{"Out", {written.begin(), written.end()}}}};
  loop.attributes.Set("is_test", true);
  loop.blocks.push_back({.nodes = std::move(body)});
  return loop;
}

// For each of the body's results, whether it can be written straight over its argument.
std::vector<bool> Overwritable(const Block& body) {
  // Nodes count from 1 here, so that 0 is none.
  std::map<ValueId, int> writer;
  std::map<ValueId, int> last_reader;
  int last_nested = 0;
  int number = 0;
  for (const Node& node : body.nodes) {
    ++number;
    if (!node.blocks.empty()) last_nested = number;
    for (const auto& slot : node.inputs) {
      for (const ValueId value : slot.values) last_reader[value] = number;
    }
    for (const auto& slot : node.outputs) {
      for (const ValueId value : slot.values) writer[value] = number;
    }
  }
  std::map<ValueId, int> yields;
  for (const ValueId result : body.results) ++yields[result];
  std::vector<bool> overwritable(body.results.size());
  for (size_t i = 0; i < overwritable.size(); ++i) {
    const ValueId argument = body.arguments[i];
    const ValueId result = body.results[i];
    overwritable[i] = yields[argument] == 0 && yields[result] == 1 &&
                      writer[result] > std::max(last_reader[argument], last_nested);
  }
  return overwritable;
}

class Converter {
 public:
  explicit Converter(Graph& graph)
      : graph_(graph), uses_(CountUses(graph)), variable_(graph.values.size()) {
    std::iota(variable_.begin(), variable_.end(), 0);
  }

  void Convert() && {
    graph_.main.nodes = ConvertNodes(graph_.main);
    NameOutputs();
  }

 private:
  Ids Variables(std::span<const ValueId> values) const {
    Ids variables(values.begin(), values.end());
    for (ValueId& id : variables) id = variable_[id];
    return variables;
  }

  ValueId NewLike(ValueId value) {
    const Value& like = graph_.values[value];
    return graph_.Add({like.name, like.kind, like.layout, like.dtype, like.shape, like.lod_levels});
  }

  // As if all were copied at once.
  void Copy(Ids from, const Ids& to, Nodes& nodes) {
    const std::set<ValueId> overwritten(to.begin(), to.end());
    for (size_t i = 0; i < from.size(); ++i) {
      if (from[i] == to[i] || !overwritten.contains(from[i])) continue;
      const ValueId spare = NewLike(from[i]);
      nodes.push_back(Unary("assign", from[i], spare));
      from[i] = spare;
    }
    for (size_t i = 0; i < from.size(); ++i) {
      if (from[i] != to[i]) nodes.push_back(Unary("assign", from[i], to[i]));
    }
  }

  Nodes ConvertNodes(const Block& block) {
    Nodes nodes;
    std::set<ValueId> computed;
    defined_.insert(block.arguments.begin(), block.arguments.end());
    for (const Node& node : block.nodes) {
      if (node.blocks.empty()) {
        nodes.push_back(ConvertPlain(node));
      } else if (node.type == "while" && node.blocks.size() == 1) {
        ConvertLoop(node, computed, nodes);
      } else if (node.type == "if" && node.blocks.size() == 2) {
        ConvertBranch(node, node.blocks[0], "assign", nodes);
        ConvertBranch(node, node.blocks[1], "logical_not", nodes);
      } else {
        Fail(ErrorCode::kUnsupported, "the nested blocks of {} cannot be saved", node.source_type);
      }
      for (const auto& slot : node.outputs) {
        defined_.insert(slot.values.begin(), slot.values.end());
        computed.insert(slot.values.begin(), slot.values.end());
      }
    }
    return nodes;
  }

  Node ConvertPlain(Node node) {
    const std::span<const ValueId> arrays = node.inputs[kPreviousSlot];
    auto previous = arrays.begin();
    for (const auto& slot : node.outputs) {
      for (const ValueId value : slot.values) {
        if (graph_.values[value].kind != ValueKind::kTensorArray || previous == arrays.end())
          continue;
        variable_[value] = variable_[*previous++];
      }
    }
    node.inputs.Set(kPreviousSlot, {});
    for (const auto& [output, input] : kRunningStatistics) {
      const ValueId before = node.inputs.Single(input);
      const ValueId after = node.outputs.Single(output);
      if (before != kNoValue && after != kNoValue) variable_[after] = variable_[before];
    }
    for (Slots* slots : {&node.inputs, &node.outputs}) {
      for (auto& slot : *slots) slot.values = Variables(slot.values);
    }
    return node;
  }

  // Those of a loop's initial values whose variables it may overwrite.
  std::set<ValueId> Expendable(const Node& loop, const std::set<ValueId>& computed) const {
    std::map<ValueId, int> reads;
    for (const auto& slot : loop.inputs) {
      for (const ValueId value : slot.values) ++reads[value];
    }
    std::map<ValueId, int> carries;
    for (const ValueId value : loop.inputs[kCarriedSlot]) ++carries[value];
    const auto is_expendable = [&](ValueId initial, int times_carried) {
      const Value& value = graph_.values[initial];
      if (value.kind == ValueKind::kTensorArray) return true;
      if (!defined_.contains(initial)) return !value.constant.defined();
      return computed.contains(initial) && !graph_.values[variable_[initial]].constant.defined() &&
             uses_[initial] == reads[initial] && times_carried == 1;
    };
    std::set<ValueId> expendable;
    for (const auto& [initial, times] : carries) {
      if (is_expendable(initial, times)) expendable.insert(initial);
    }
    return expendable;
  }

  void ConvertLoop(const Node& node, const std::set<ValueId>& computed, Nodes& nodes) {
    const Block& body = node.blocks[0];
    const std::span<const ValueId> initial = node.inputs[kCarriedSlot];
    const std::span<const ValueId> last = node.outputs[kCarriedSlot];
    const auto condition =
        std::find(initial.begin(), initial.end(), node.inputs.Single("Condition"));
    SCULL_ENFORCE(condition != initial.end(), "the body of a while never writes its Condition");
    const std::set<ValueId> expendable = Expendable(node, computed);
    const std::vector<bool> overwritable = Overwritable(body);
    for (size_t i = 0; i < initial.size(); ++i) {
      if (expendable.contains(initial[i])) variable_[last[i]] = variable_[initial[i]];
      variable_[body.arguments[i]] = variable_[last[i]];
      if (overwritable[i]) variable_[body.results[i]] = variable_[last[i]];
    }
    const Ids carried = Variables(last);
    Copy(Variables(initial), carried, nodes);
    Nodes turn = ConvertNodes(body);
    Copy(Variables(body.results), carried, turn);
    nodes.push_back(Loop(carried[condition - initial.begin()], carried, std::move(turn)));
  }

  // A branch is a loop of at most one turn. Both branches write the same variables. The operator
  // `test` tells from the condition whether this one runs.
  void ConvertBranch(const Node& node, const Block& body, const char* test, Nodes& nodes) {
    const ValueId condition = variable_[node.inputs.Single("Condition")];
    const ValueId pending = NewLike(condition);
    nodes.push_back(Unary(test, condition, pending));
    Nodes turn = ConvertNodes(body);
    const Ids carried = Variables(node.outputs["Out"]);
    Copy(Variables(body.results), carried, turn);
    turn.push_back(Unary("logical_not", pending, pending));
    nodes.push_back(Loop(pending, carried, std::move(turn)));
  }

  // A file knows an output by the name of its variable, and a variable has only one.
  void NameOutputs() {
    Block& main = graph_.main;
    std::map<std::string, ValueId> by_name;
    for (const ValueId input : main.arguments) by_name.emplace(graph_.values[input].name, input);
    std::set<ValueId> named(main.arguments.begin(), main.arguments.end());
    const Ids results = Variables(main.results);
    for (size_t i = 0; i < results.size(); ++i) {
      const std::string& name = graph_.output_names[i];
      const Value& value = graph_.values[results[i]];
      if (!by_name.contains(name)) {
        const bool is_free = !value.constant.defined() || value.name == name;
        const ValueId variable =
            is_free && named.insert(results[i]).second ? results[i] : NewLike(results[i]);
        graph_.values[variable].name = name;
        by_name.emplace(name, variable);
      }
      main.results[i] = by_name.at(name);
    }
    Copy(results, main.results, main.nodes);
  }

  Graph& graph_;
  const std::vector<int> uses_;
  Ids variable_;  // by value
  std::set<ValueId> defined_;
};

}  // namespace

void ToVariables(Graph& graph) { Converter(graph).Convert(); }

}  // namespace scull::io
