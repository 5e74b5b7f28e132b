// scull inspect: what a model holds. It makes no plan, so it works on models that cannot run.
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "paddle/fluid/framework/io/model_reader.h"
#include "paddle/fluid/framework/on_host.h"
#include "paddle/fluid/inference/prepare/optimize.h"
#include "paddle/fluid/inference/prepare/prepare.h"
#include "paddle/fluid/inference/quantization/int8_readers.h"
#include "paddle/fluid/operators/builtin_operators.h"
#include "paddle/fluid/platform/printable.h"
#include "tools/cli/command.h"
#include "tools/cli/dot.h"
#include "tools/cli/flags.h"
#include "tools/cli/json.h"

DEFINE_bool(dot, false, "whether to print the graph, as it would run, for Graphviz");

namespace scull::cli {
namespace {

using Counts = std::map<std::string, int>;

struct Summary {
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  std::vector<TensorInfo> parameters;
  int64_t parameter_bytes = 0;
  Counts operators;
  Counts fused_operators;
  Counts half_operators;
  std::set<std::string> unfit_parameters;  // for the halves
  Counts int8;                             // the operators that read a quantised parameter
  std::set<std::string> unsupported;
  std::set<std::string> on_host;  // in a GPU plan
  std::string scull_ops;  // the value of the CMake option, for a runtime of this model alone
};

TensorInfo InfoOf(const std::string& name, const Value& value) {
  return {name, value.dtype, value.shape, value.lod_levels};
}

Summary SummariseAsSaved(const Graph& graph) {
  Summary summary;
  for (const ValueId input : graph.main.arguments) {
    summary.inputs.push_back(InfoOf(graph.values[input].name, graph.values[input]));
  }
  for (size_t i = 0; i < graph.output_names.size(); ++i) {
    summary.outputs.push_back(InfoOf(graph.output_names[i], graph.values[graph.main.results[i]]));
  }
  for (const Value& value : graph.values) {
    if (!value.constant.defined()) continue;
    summary.parameters.push_back(InfoOf(value.name, value));
    summary.parameter_bytes += value.constant.bytes();
  }
  ForEachNode(graph.main, [&](const Node& node) { ++summary.operators[node.source_type]; });
  return summary;
}

Json ToJson(const std::vector<TensorInfo>& tensors) {
  Json list = Json::array();
  for (const TensorInfo& tensor : tensors) {
    list.push_back({{"name", tensor.name},
                    {"dtype", ToString(tensor.dtype)},
                    {"shape", std::vector(tensor.shape.begin(), tensor.shape.end())},
                    {"lod_levels", tensor.lod_levels}});
  }
  return list;
}

Json ToJson(const Summary& summary) {
  return {{"inputs", ToJson(summary.inputs)},
          {"outputs", ToJson(summary.outputs)},
          {"parameters", ToJson(summary.parameters)},
          {"parameter_bytes", summary.parameter_bytes},
          {"operators", summary.operators},
          {"fused_operators", summary.fused_operators},
          {"half_operators", summary.half_operators},
          {"unfit_parameters", summary.unfit_parameters},
          {"int8", summary.int8},
          {"unsupported", summary.unsupported},
          {"on_host", summary.on_host},
          {"scull_ops", summary.scull_ops}};
}

void PrintTensors(std::string_view heading, const std::vector<TensorInfo>& tensors) {
  fmt::print("{}\n", heading);
  for (const TensorInfo& tensor : tensors) {
    fmt::print("  {}: {}{}{}\n", Printable(tensor.name), tensor.dtype, tensor.shape,
               tensor.lod_levels > 0 ? fmt::format(", LoD levels {}", tensor.lod_levels) : "");
  }
}

void PrintCounts(std::string_view heading, const Counts& counts) {
  int total = 0;
  for (const auto& [type, count] : counts) total += count;
  fmt::print("{}: {}\n", heading, total);
  for (const auto& [type, count] : counts) fmt::print("{:6} {}\n", count, Printable(type));
}

// The parameters come first, because their list is long and the rest should stay on the screen.
void Print(const Summary& summary) {
  PrintTensors(fmt::format("Parameters: {}, in {} bytes", summary.parameters.size(),
                           summary.parameter_bytes),
               summary.parameters);
  PrintTensors("Inputs", summary.inputs);
  PrintTensors("Outputs", summary.outputs);
  PrintCounts("Operators as saved", summary.operators);
  PrintCounts("Operators after fusion", summary.fused_operators);
  if (!summary.half_operators.empty())
    PrintCounts("Of those, in half precision", summary.half_operators);
  for (const std::string& name : summary.unfit_parameters)
    fmt::print("Out of range for half precision, so kept in float32: {}\n", Printable(name));
  if (!summary.int8.empty()) PrintCounts("Operators with weights in int8", summary.int8);
  for (const std::string& type : summary.on_host) fmt::print("Runs on the host: {}\n", type);
  fmt::print("Unsupported operators:{}\n", summary.unsupported.empty() ? " none" : "");
  for (const std::string& type : summary.unsupported) fmt::print("  {}\n", Printable(type));
}

bool WorksOnHalves(const Graph& graph, const Node& node) {
  const auto is_half = [&](ValueId value) { return IsHalf(graph.values[value].dtype); };
  return node.type != "cast" &&
         std::any_of(node.outputs.begin(), node.outputs.end(), [&](const Slots::Slot& slot) {
           return std::any_of(slot.values.begin(), slot.values.end(), is_half);
         });
}

void Inspect(const std::string& path) {
  if (FLAGS_json && FLAGS_dot) throw UsageError("give --json or --dot, not both");
  const ModelOptions options = ModelOptionsFromFlags();
  const Registry& registry = operators::BuiltinOperators();

  Graph graph = ReadModel(path, options.limits);
  Summary summary = SummariseAsSaved(graph);
  std::set<std::string> needed;
  if (FLAGS_json)
    needed = OperatorsNeeded(graph, registry, options.disabled_passes, options.device);
  summary.unfit_parameters = Prepare(graph, registry, options);
  if (FLAGS_dot) return fmt::print("{}", ToDot(graph, registry));

  ForEachNode(graph.main, [&](const Node& node) {
    ++summary.fused_operators[node.type];
    if (WorksOnHalves(graph, node)) ++summary.half_operators[node.type];
    needed.insert(node.type);
    if (CountInt8Inputs(graph, node) > 0) ++summary.int8[node.type];
    if (!registry.Has(node.type)) summary.unsupported.insert(node.source_type);
    if (IsOnHost(node) || (options.device.is_gpu() && registry.IsHostOnly(node.type)))
      summary.on_host.insert(node.type);
  });
  summary.scull_ops = fmt::format("{}", fmt::join(needed, ";"));
  if (FLAGS_json) return fmt::print("{}\n", ToText(ToJson(summary)));
  Print(summary);
}

}  // namespace

Command InspectCommand() {
  return {.name = "inspect",
          .summary = "List a model's inputs, outputs, parameters and operators",
          .operand = "MODEL",
          .flags = WithInferenceFlags({"json", "dot"}),
          .execute = Inspect};
}

}  // namespace scull::cli
