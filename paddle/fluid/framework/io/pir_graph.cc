#include "paddle/fluid/framework/io/pir_graph.h"

#include <set>

#include "paddle/fluid/framework/io/pir_node.h"

namespace scull::io {
namespace {

// A program does not say which release wrote it. This is the first that could have.
constexpr int64_t kFirstWithPir = 3'000'000;

void ExpectCount(const char* what, size_t got, size_t wanted) {
  SCULL_ENFORCE(got == wanted, "expected {} {}, got {}", wanted, what, got);
}

void ExpectOneTensor(const PirOp& op) {
  SCULL_ENFORCE(op.results.size() == 1 && op.results[0].tensors.size() == 1,
                "expected one result, a tensor");
}

class Converter {
 public:
  explicit Converter(const Limits& limits) : scope_(graph_, limits) {}

  ProgramGraph Convert(const PirBlock& main) && {
    SCULL_ENFORCE(main.arguments.empty(), "the main block must have no arguments");
    graph_.main = ToBlock(main, /*is_main=*/true);
    SCULL_ENFORCE(!fetches_.empty(), "it has no fetch operator, so it was not saved for inference");
    for (const auto& [column, fetch] : fetches_) {
      graph_.main.results.push_back(fetch.value);
      graph_.output_names.push_back(fetch.name);
    }
    DropUnreadLiterals(graph_.main, CountUses(graph_));
    graph_.version = kFirstWithPir;

    std::vector<ValueId> parameters;
    parameters.reserve(parameters_.size());
    for (const auto& [name, value] : parameters_) parameters.push_back(value);
    return {std::move(graph_), std::move(parameters)};
  }

 private:
  struct Fetch {
    std::string name;
    ValueId value;
  };

  Block ToBlock(const PirBlock& source, bool is_main = false) {
    scope_.OpenBlock();
    Block block{.arguments = scope_.Define(source.arguments)};
    for (size_t i = 0; i < source.ops.size(); ++i) {
      const PirOp& op = source.ops[i];
      try {
        if (is_main && (op.name == "data" || op.name == "feed")) {
          block.arguments.push_back(AddInput(op));
        } else if (is_main && op.name == "fetch") {
          AddOutput(op);
        } else if (op.name == "cf.yield") {
          SCULL_ENFORCE(!is_main && i + 1 == source.ops.size(), "it must be the last op of a body");
          block.results = scope_.Read(op.operands);
        } else {
          AddOp(op, block.nodes);
        }
      } catch (const Error& error) {
        RethrowAtOp(i, op.name, error);
      }
    }
    scope_.CloseBlock();
    return block;
  }

  void AddOp(const PirOp& op, std::vector<Node>& nodes) {
    if (op.name == "builtin.parameter") return AddParameter(op, nodes);
    if (op.name == "builtin.combine") return Combine(op);
    if (op.name == "builtin.split" || op.name == "builtin.slice") return PickMembers(op);
    if (op.name == "if") return nodes.push_back(ToIf(op));
    if (op.name == "while") return nodes.push_back(ToWhile(op));
    const PirOperator* row = FindPirOperator(op.name, op.operands.size());
    nodes.push_back(row != nullptr ? translator_.ToNode(op, *row) : ToUnknown(op));
  }

  ValueId DefineNamed(const PirOp& op, const std::string& name) {
    const ValueId value = scope_.Define(op.results)[0];
    graph_.values[value].name = name;
    return value;
  }

  ValueId AddInput(const PirOp& op) {
    ExpectOneTensor(op);
    const auto name = op.attributes.Get<std::string>("name");
    SCULL_ENFORCE(input_names_.insert(name).second, "two inputs are named {}", name);
    return DefineNamed(op, name);
  }

  void AddOutput(const PirOp& op) {
    ExpectCount("operands", op.operands.size(), 1);
    ExpectOneTensor(op);
    const Fetch fetch{op.attributes.Get<std::string>("name"), scope_.ReadOne(op.operands[0])};
    const int column = op.attributes.Get<int>("col");
    SCULL_ENFORCE(fetches_.emplace(column, fetch).second, "col {} is taken twice", column);
    SCULL_ENFORCE(output_names_.insert(fetch.name).second, "two outputs are named {}", fetch.name);
    scope_.Alias(op.results[0].id, {fetch.value});
  }

  // One that is not persistable has no data, so it is only good for an operand that is not read.
  void AddParameter(const PirOp& op, std::vector<Node>& nodes) {
    ExpectOneTensor(op);
    const auto name = op.attributes.Get<std::string>("name");
    if (!op.attributes.Get<bool>("persistable")) {
      nodes.push_back(ToUnknown(op));
      unstored_.insert(nodes.back().outputs.Single("Out"));
    } else if (const auto known = parameters_.find(name); known != parameters_.end()) {
      scope_.Alias(op.results[0].id, {known->second});
    } else {
      parameters_.emplace(name, DefineNamed(op, name));
    }
  }

  void Combine(const PirOp& op) {
    ExpectCount("results", op.results.size(), 1);
    std::vector<ValueId> members;
    members.reserve(op.operands.size());
    for (const int64_t id : op.operands) members.push_back(scope_.ReadOne(id));
    scope_.Alias(op.results[0].id, std::move(members));
  }

  // `split` gives all members of a list, and `slice` one.
  void PickMembers(const PirOp& op) {
    ExpectCount("operands", op.operands.size(), 1);
    std::vector<ValueId> members = scope_.Read(op.operands[0]);
    if (op.name == "builtin.slice") {
      const int index = op.attributes.Get<int>("index");
      SCULL_ENFORCE(index >= 0 && index < std::ssize(members), "a list of {} has no member {}",
                    members.size(), index);
      members = std::vector{members[index]};
    }
    ExpectCount("results", op.results.size(), members.size());
    for (size_t i = 0; i < members.size(); ++i) scope_.Alias(op.results[i].id, {members[i]});
  }

  Node ToIf(const PirOp& op) {
    ExpectCount("operands", op.operands.size(), 1);
    ExpectCount("regions", op.bodies.size(), 2);
    Node node{"if", "if", {{"Condition", {scope_.ReadOne(op.operands[0])}}}};
    for (const PirBlock& branch : op.bodies) node.blocks.push_back(ToBlock(branch));
    const std::vector<ValueId> results = scope_.Define(op.results);
    for (const Block& branch : node.blocks) {
      ExpectCount("arguments of a branch", branch.arguments.size(), 0);
      ExpectCount("yielded values", branch.results.size(), results.size());
    }
    node.outputs.Set("Out", results);
    return node;
  }

  // In ProgramDesc's loop the condition is one of the carried values. Here it becomes the first.
  Node ToWhile(const PirOp& op) {
    SCULL_ENFORCE(!op.operands.empty(), "the condition is missing");
    ExpectCount("regions", op.bodies.size(), 1);
    const ValueId condition = scope_.ReadOne(op.operands[0]);
    const std::vector<ValueId> initial = scope_.Read(op.operands);
    Block body = ToBlock(op.bodies[0]);
    std::vector<ValueId> last = scope_.Define(op.results);
    ExpectCount("arguments of the body", body.arguments.size(), initial.size() - 1);
    ExpectCount("yielded values", body.results.size(), initial.size());
    ExpectCount("results", last.size(), initial.size() - 1);
    for (std::vector<ValueId>* carried : {&body.arguments, &last}) {
      carried->insert(carried->begin(), graph_.Add(graph_.values[condition]));
    }

    Node node{"while", "while", {{"Condition", {condition}}}};
    node.inputs.Set(kCarriedSlot, initial);
    node.outputs.Set(kCarriedSlot, last);
    node.blocks.push_back(std::move(body));
    return node;
  }

  // The type has a prefix because ProgramDesc may use the name for something else.
  Node ToUnknown(const PirOp& op) {
    Node node{.type = "pir." + op.name, .source_type = op.name, .attributes = op.attributes};
    node.inputs.Set("X", scope_.Read(op.operands));
    for (const PirBlock& body : op.bodies) node.blocks.push_back(ToBlock(body));
    node.outputs.Set("Out", scope_.Define(op.results));
    return node;
  }

  // Most literals have become attributes, and are no longer read as tensors.
  void DropUnreadLiterals(Block& block, const std::vector<int>& uses) const {
    std::erase_if(block.nodes, [&](const Node& node) {
      const ValueId out = node.outputs.Single("Out");
      return out != kNoValue && uses[out] == 0 &&
             (node.type == "fill_constant" || translator_.IsLiteral(out) ||
              unstored_.contains(out));
    });
    for (Node& node : block.nodes) {
      for (Block& body : node.blocks) DropUnreadLiterals(body, uses);
    }
  }

  Graph graph_;
  PirScope scope_;
  PirTranslator translator_{scope_};
  std::map<std::string, ValueId> parameters_;  // the weights file has them in this order
  std::set<ValueId> unstored_;
  std::map<int, Fetch> fetches_;
  std::set<std::string> input_names_;
  std::set<std::string> output_names_;
};

}  // namespace

ProgramGraph ToGraph(const PirBlock& main, const Limits& limits) {
  return Converter(limits).Convert(main);
}

}  // namespace scull::io
