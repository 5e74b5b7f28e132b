#include "paddle/fluid/inference/graph_builder.h"

#include <algorithm>
#include <set>

#include "paddle/fluid/framework/io/model_reader.h"
#include "paddle/fluid/framework/io/model_writer.h"
#include "paddle/fluid/inference/builder/probe_types.h"
#include "paddle/fluid/inference/passes/rewriter.h"
#include "paddle/fluid/operators/builtin_operators.h"

namespace scull {
namespace {

// Operators of a new graph behave as in this release of Paddle.
constexpr int64_t kNewGraphVersion = 2'006'002;

bool Matches(std::string_view pattern, std::string_view name) {
  size_t star = pattern.find('*');
  if (star == pattern.npos) return pattern == name;
  if (!name.starts_with(pattern.substr(0, star))) return false;
  for (name.remove_prefix(star);;) {
    pattern.remove_prefix(star + 1);
    star = pattern.find('*');
    if (star == pattern.npos) return name.ends_with(pattern);
    const size_t found = name.find(pattern.substr(0, star));
    if (found == name.npos) return false;
    name.remove_prefix(found + star);
  }
}

// Files use the names feed and fetch themselves, and @ marks gradients and offsets.
void CheckName(const std::string& name) {
  SCULL_ENFORCE(!name.empty() && name != "feed" && name != "fetch" &&
                    name.find_first_of(std::string_view("@\0", 2)) == name.npos,
                "'{}' cannot be a name: it is empty, feed or fetch, or holds @ or a null",
                name.c_str());
}

void CheckDeclaration(const TensorInfo& info) {
  const auto& [name, dtype, shape, lod_levels] = info;
  SCULL_ENFORCE(std::all_of(shape.begin(), shape.end(), [](int64_t size) { return size >= -1; }),
                "{}: a dimension is a size or -1, got {}", name, shape);
  const int most = shape.rank() > 0 ? Lod::kMaxLevels : 0;
  SCULL_ENFORCE(lod_levels >= 0 && lod_levels <= most,
                "{}: the shape {} can have 0 to {} levels of offsets, got {}", name, shape, most,
                lod_levels);
}

Tensor Clone(const std::string& name, const Tensor& tensor) {
  SCULL_ENFORCE(tensor.defined() && !tensor.place().is_gpu(), "{} needs a tensor on the host",
                name);
  Tensor clone(tensor.dtype(), tensor.shape());
  tensor.CopyTo(CpuContext(/*threads=*/1), Place::Cpu(), &clone);
  return clone;
}

void AddToSlot(Slots& slots, const std::string& slot, ValueId value) {
  std::vector<ValueId> values(slots[slot].begin(), slots[slot].end());
  values.push_back(value);
  slots.Set(slot, values);
}

}  // namespace

struct GraphBuilder::State {
  bool IsParameter(ValueId id) const { return graph.values[id].constant.defined(); }
  bool IsSource(ValueId id) const { return IsParameter(id) || inputs.contains(id); }

  // Whether a variable has that name, or starts with it before a dot.
  bool IsTaken(const std::string& name) const {
    const auto next = ids.lower_bound(name + ".");
    return ids.contains(name) || (next != ids.end() && next->first.starts_with(name + "."));
  }

  void AddArgument(ValueId id) {
    graph.main.arguments.push_back(id);
    inputs.insert(id);
  }

  const Var& OutputAt(size_t index) const {
    const auto found = vars.find(graph.main.results[index]);
    SCULL_ENFORCE(found != vars.end(), "nothing computes the output '{}'",
                  graph.output_names[index]);
    return found->second;
  }

  Graph graph;
  uint64_t seed = 0;
  // Of the tensors in the main block.
  std::map<ValueId, Var> vars;
  std::map<std::string, ValueId> ids;
  std::set<ValueId> inputs;
  std::map<std::string, size_t> outputs;  // their places in graph.main.results
  // By stem, a number below which every STEM_NUMBER is taken.
  std::map<std::string, int> first_numbers;
  std::set<std::string> frozen;
  // Inputs that the file's own outputs do not need. Its callers still pass them.
  std::set<ValueId> idle_inputs;
};

GraphBuilder::GraphBuilder(uint64_t seed)
    : GraphBuilder(Graph{.version = kNewGraphVersion}, seed) {}

GraphBuilder GraphBuilder::Load(const std::string& path, uint64_t seed) {
  return GraphBuilder(ReadModel(path), seed);
}

GraphBuilder::GraphBuilder(Graph graph, uint64_t seed) : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.graph = std::move(graph);
  state.seed = seed;
  const Block& main = state.graph.main;
  state.inputs = {main.arguments.begin(), main.arguments.end()};
  for (size_t i = 0; i < state.graph.output_names.size(); ++i)
    state.outputs.emplace(state.graph.output_names[i], i);
  const std::set<ValueId> results(main.results.begin(), main.results.end());
  for (const Node& node : main.nodes) {
    for (const auto& slot : node.outputs) {
      for (const ValueId id : slot.values) {
        if (state.graph.values[id].kind == ValueKind::kTensor || results.contains(id)) Index(id);
      }
    }
  }
  for (ValueId id = 0; id < std::ssize(state.graph.values); ++id) {
    if (state.IsSource(id)) Index(id);
  }
  if (results.empty()) return;
  const Graph pruned = PrunedGraph();
  state.idle_inputs = state.inputs;
  for (const ValueId id : pruned.main.arguments) state.idle_inputs.erase(id);
}

GraphBuilder::GraphBuilder(const GraphBuilder& other)
    : state_(std::make_unique<State>(*other.state_)) {}
GraphBuilder& GraphBuilder::operator=(const GraphBuilder& other) {
  return *this = GraphBuilder(other);
}
GraphBuilder::GraphBuilder(GraphBuilder&&) noexcept = default;
GraphBuilder& GraphBuilder::operator=(GraphBuilder&&) noexcept = default;
GraphBuilder::~GraphBuilder() = default;

void GraphBuilder::Index(int id) {
  const Value& value = state_->graph.values[id];
  state_->vars.insert_or_assign(id,
                                Var(id, {value.name, value.dtype, value.shape, value.lod_levels}));
  state_->ids[value.name] = id;
  const size_t underscore = value.name.rfind('_', value.name.find('.'));
  if (underscore == std::string::npos) return;
  const std::string stem = value.name.substr(0, underscore);
  int& number = state_->first_numbers[stem];
  while (state_->IsTaken(fmt::format("{}_{}", stem, number))) ++number;
}

int GraphBuilder::IdOf(const Var& var) const {
  const auto found = state_->vars.find(var.id_);
  SCULL_ENFORCE(found != state_->vars.end() && found->second.info_ == var.info_,
                "the variable '{}' belongs to another graph", var.name());
  return var.id_;
}

int GraphBuilder::ParameterId(const std::string& name) const {
  const auto found = state_->ids.find(name);
  SCULL_ENFORCE(found != state_->ids.end() && state_->IsParameter(found->second),
                "the graph has no parameter '{}'", name);
  return found->second;
}

Var GraphBuilder::Append(const TensorInfo& info, Tensor constant) {
  CheckName(info.name);
  CheckDeclaration(info);
  SCULL_ENFORCE(!Has(info.name), "the graph already has a variable '{}'", info.name);
  const ValueId id = state_->graph.Add({.name = info.name,
                                        .dtype = info.dtype,
                                        .shape = info.shape,
                                        .lod_levels = info.lod_levels,
                                        .constant = std::move(constant)});
  Index(id);
  return state_->vars.at(id);
}

Var GraphBuilder::AllOrNothing(FunctionRef<Var()> add) {
  State& state = *state_;
  const auto first = static_cast<ValueId>(state.graph.values.size());
  const size_t nodes = state.graph.main.nodes.size();
  try {
    return add();
  } catch (...) {
    state.graph.values.resize(first);
    state.graph.main.nodes.resize(nodes);
    std::erase_if(state.graph.main.arguments, [&](ValueId id) { return id >= first; });
    std::erase_if(state.ids, [&](const auto& entry) { return entry.second >= first; });
    state.inputs.erase(state.inputs.lower_bound(first), state.inputs.end());
    state.first_numbers.clear();
    state.vars.erase(state.vars.lower_bound(first), state.vars.end());
    throw;
  }
}

Var GraphBuilder::AddInput(const std::string& name, DataType dtype, const Shape& shape,
                           int lod_levels) {
  Var input = Append({name, dtype, shape, lod_levels});
  state_->AddArgument(input.id_);
  return input;
}

Var GraphBuilder::AddParameter(const std::string& name, const Shape& shape,
                               const Initializer& initializer, DataType dtype) {
  SCULL_ENFORCE(std::all_of(shape.begin(), shape.end(), [](int64_t size) { return size > 0; }),
                "the parameter '{}' needs sizes of 1 or more, got {}", name, shape);
  if (const auto found = state_->ids.find(name);
      found != state_->ids.end() && state_->IsParameter(found->second)) {
    const Var& shared = state_->vars.at(found->second);
    SCULL_ENFORCE(shared.dtype() == dtype && shared.shape() == shape,
                  "the parameter '{}' is {}{}, so it cannot be shared as {}{}", name,
                  shared.dtype(), shared.shape(), dtype, shape);
    return shared;
  }
  const RandomStream stream = {state_->seed, state_->graph.values.size()};
  return Append({name, dtype, shape, 0}, initializer.Make(dtype, shape, stream));
}

Var GraphBuilder::AddParameter(const std::string& name, const Tensor& value) {
  return Append({name, value.dtype(), value.shape(), value.lod().levels()}, Clone(name, value));
}

std::vector<Var> GraphBuilder::AddOp(const std::string& type, const OpInputs& inputs,
                                     const OpAttributes& attributes,
                                     const std::vector<OpResult>& results) {
  if (!operators::BuiltinOperators().Has(type) || type.ends_with("_grad")) {
    Fail(ErrorCode::kUnsupported, "this build of scull has no operator '{}'", type);
  }
  const auto is_declared = [](const OpResult& result) { return result.declared.has_value(); };
  const auto declared = std::count_if(results.begin(), results.end(), is_declared);
  SCULL_ENFORCE(!results.empty() && (declared == 0 || declared == std::ssize(results)),
                "{}: expected one or more results, with all of them declared or none", type);
  Node node = {type, type};
  for (const auto& [slot, vars] : inputs) {
    std::vector<ValueId> values;
    values.reserve(vars.size());
    for (const Var& var : vars) values.push_back(IdOf(var));
    node.inputs.Set(slot, values);
  }
  for (const auto& [name, value] : attributes) node.attributes.Set(name, value);

  Graph& graph = state_->graph;
  std::vector<Var> vars;
  AllOrNothing([&] {
    const std::string stem = UnusedName(type);
    std::vector<ValueId> ids;
    ids.reserve(results.size());
    for (const OpResult& result : results) {
      TensorInfo info = result.declared.value_or(TensorInfo{"", DataType::kFloat32, {}, 0});
      if (info.name.empty()) info.name = fmt::format("{}.out_{}", stem, ids.size());
      AddToSlot(node.outputs, result.slot, ids.emplace_back(Append(info).id_));
    }
    if (declared > 0) CheckNode(graph, node);
    const auto types = declared > 0 ? std::vector<TensorInfo>() : ProbeTypes(graph, node, ids);
    for (size_t i = 0; i < types.size(); ++i) {
      Value& value = graph.values[ids[i]];
      value.dtype = types[i].dtype;
      value.shape = types[i].shape;
      value.lod_levels = types[i].lod_levels;
      Index(ids[i]);
    }
    vars.reserve(ids.size());
    for (const ValueId id : ids) vars.push_back(state_->vars.at(id));
    // A file holds these as float32, and the graph must give the same bits once it is loaded again.
    for (const auto& [name, value] : attributes) {
      const double* const real = std::get_if<double>(&value);
      if (real == nullptr || vars[0].dtype() != DataType::kFloat32) continue;
      node.attributes.Set(name, double{static_cast<float>(*real)});
    }
    graph.main.nodes.push_back(std::move(node));
    return vars[0];
  });
  return vars;
}

Var GraphBuilder::AddOp(const std::string& type, const OpInputs& inputs,
                        const OpAttributes& attributes) {
  return AddOp(type, inputs, attributes, {OpResult()})[0];
}

std::vector<Var> GraphBuilder::Variables() const {
  std::vector<Var> vars = Inputs();
  for (Var& parameter : Parameters()) vars.push_back(std::move(parameter));
  for (const auto& [id, var] : state_->vars) {
    if (!state_->IsSource(id) && state_->ids.at(var.name()) == id) vars.push_back(var);
  }
  return vars;
}

std::vector<Var> GraphBuilder::Inputs() const {
  std::vector<Var> vars;
  vars.reserve(state_->graph.main.arguments.size());
  for (const ValueId id : state_->graph.main.arguments) vars.push_back(state_->vars.at(id));
  return vars;
}

std::vector<Var> GraphBuilder::Parameters() const {
  std::vector<Var> vars;
  for (const auto& [id, var] : state_->vars) {
    if (state_->IsParameter(id)) vars.push_back(var);
  }
  return vars;
}

std::vector<NamedVar> GraphBuilder::Outputs() const {
  const Graph& graph = state_->graph;
  std::vector<NamedVar> outputs;
  outputs.reserve(graph.output_names.size());
  for (size_t i = 0; i < graph.output_names.size(); ++i)
    outputs.push_back({graph.output_names[i], state_->OutputAt(i)});
  return outputs;
}

Var GraphBuilder::Find(const std::string& name) const {
  SCULL_ENFORCE(Has(name), "the graph has no variable '{}'", name);
  if (const auto output = state_->outputs.find(name); output != state_->outputs.end())
    return state_->OutputAt(output->second);
  return state_->vars.at(state_->ids.at(name));
}

bool GraphBuilder::Has(const std::string& name) const {
  return state_->ids.contains(name) || state_->outputs.contains(name);
}

std::string GraphBuilder::UnusedName(const std::string& stem) const {
  const auto first = state_->first_numbers.find(stem);
  for (int number = first != state_->first_numbers.end() ? first->second : 0;; ++number) {
    std::string name = fmt::format("{}_{}", stem, number);
    if (!state_->IsTaken(name) && !state_->outputs.contains(name)) return name;
  }
}

void GraphBuilder::CutAsInput(const Var& var) {
  Graph& graph = state_->graph;
  const ValueId id = IdOf(var);
  if (state_->inputs.contains(id)) return;
  const ValueId namesake = state_->ids.at(var.name());
  SCULL_ENFORCE(namesake == id || !state_->IsSource(namesake),
                "'{}' is also the name of an input or a parameter", var.name());
  graph.values[id].constant = {};
  state_->frozen.erase(var.name());
  state_->ids[var.name()] = id;
  const ValueId unread = graph.Add(graph.values[id]);
  for (Node& node : graph.main.nodes) {
    for (auto& slot : node.outputs)
      std::replace(slot.values.begin(), slot.values.end(), id, unread);
  }
  state_->AddArgument(id);
}

void GraphBuilder::CheckOutputName(const std::string& name, const Var& var, bool taken) const {
  if (!Has(name)) CheckName(name);
  SCULL_ENFORCE(!taken, "two outputs are named '{}'", name);
  const auto namesake = state_->ids.find(name);
  SCULL_ENFORCE(
      name == var.name() || namesake == state_->ids.end() || !state_->IsSource(namesake->second),
      "the output '{}' has the name of an input or a parameter", name);
}

void GraphBuilder::SetOutputs(const std::vector<NamedVar>& outputs) {
  std::map<std::string, size_t> places;
  std::vector<std::string> names;
  std::vector<ValueId> results;
  names.reserve(outputs.size());
  results.reserve(outputs.size());
  for (const auto& [name, var] : outputs) {
    CheckOutputName(name, var, /*taken=*/!places.emplace(name, names.size()).second);
    names.push_back(name);
    results.push_back(IdOf(var));
  }
  state_->outputs = std::move(places);
  state_->graph.output_names = std::move(names);
  state_->graph.main.results = std::move(results);
  state_->idle_inputs.clear();
}

void GraphBuilder::AddOutput(const std::string& name, const Var& var) {
  Graph& graph = state_->graph;
  CheckOutputName(name, var, /*taken=*/state_->outputs.contains(name));
  graph.main.results.push_back(IdOf(var));
  state_->outputs.emplace(name, graph.output_names.size());
  graph.output_names.push_back(name);
}

void GraphBuilder::SetFrozen(const std::string& pattern, bool frozen) {
  bool matched = false;
  for (const Var& parameter : Parameters()) {
    if (!Matches(pattern, parameter.name())) continue;
    matched = true;
    state_->frozen.erase(parameter.name());
    if (frozen) state_->frozen.insert(parameter.name());
  }
  SCULL_ENFORCE(matched, "no parameter matches '{}'", pattern);
}

void GraphBuilder::Freeze(const std::string& pattern) { SetFrozen(pattern, true); }

void GraphBuilder::Unfreeze(const std::string& pattern) { SetFrozen(pattern, false); }

std::vector<std::string> GraphBuilder::Frozen() const {
  return {state_->frozen.begin(), state_->frozen.end()};
}

Tensor GraphBuilder::GetParameter(const std::string& name) const {
  return Clone(name, state_->graph.values[ParameterId(name)].constant);
}

void GraphBuilder::SetParameter(const std::string& name, const Tensor& value) {
  Tensor& constant = state_->graph.values[ParameterId(name)].constant;
  SCULL_ENFORCE(value.dtype() == constant.dtype() && value.shape() == constant.shape(),
                "the parameter '{}' is {}, got {}", name, constant, value);
  constant = Clone(name, value);
}

Graph GraphBuilder::PrunedGraph() const {
  Graph graph = state_->graph;
  SCULL_ENFORCE(!graph.main.results.empty(), "the graph has no outputs yet");
  passes::RemoveUnused(graph);
  const std::vector<int> uses = CountUses(graph);
  std::erase_if(graph.main.arguments,
                [&](ValueId id) { return uses[id] == 0 && !state_->idle_inputs.contains(id); });
  for (size_t id = 0; id < uses.size(); ++id) {
    if (uses[id] == 0) graph.values[id].constant = {};
  }
  return graph;
}

void GraphBuilder::Save(const std::string& folder) const { WriteModel(PrunedGraph(), folder); }

Model GraphBuilder::Compile(const ModelOptions& options) const { return {PrunedGraph(), options}; }

}  // namespace scull
