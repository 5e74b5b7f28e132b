// Changes the attributes, tensors and wiring of a valid model, and then optimises and runs it, with
// or without gradients. An input is the series of decisions. SCULL_FUZZ_VERBOSE=1 prints them.
#include <cstdlib>
#include <random>

#include "paddle/fluid/framework/io/model_reader.h"
#include "paddle/fluid/inference/prepare/optimize.h"
#include "paddle/fluid/operators/builtin_operators.h"
#include "paddle/fluid/platform/allocation_limit.h"
#include "tests/fuzz/fuzz_files.h"
#include "tests/fuzz/fuzz_target.h"
#include "tests/fuzz/graph_mutations.h"
#include "tests/fuzz/seed_models.h"
#include "tools/cli/npz.h"

namespace scull::test::fuzz {
namespace {

std::vector<Tensor> Run(const Model& model, const std::vector<Tensor>& inputs) {
  std::vector<Tensor> outputs(model.outputs().size());
  model.Run(inputs, outputs);
  return outputs;
}

// Throws unless it runs.
Specimen Load(const std::string& path, const TensorMap& inputs) {
  Specimen specimen = {ReadModel(path, kLimits)};
  for (const ValueId input : specimen.graph.main.arguments) {
    const auto found = inputs.find(specimen.graph.values[input].name);
    SCULL_ENFORCE(found != inputs.end(), "an input is missing");
    specimen.inputs.push_back(found->second);
  }
  SCULL_ENFORCE(!specimen.graph.main.nodes.empty(), "it has no operators");
  Run(Model(specimen.graph, {.threads = 1, .limits = kLimits}), specimen.inputs);
  return specimen;
}

// A file may also name the operators that passes make, so what they leave is a specimen too.
void AddWithFused(Specimen specimen, std::vector<Specimen>& specimens) {
  specimens.push_back(specimen);
  const std::vector<Node>& saved = specimens.back().graph.main.nodes;
  Optimize(specimen.graph, operators::BuiltinOperators());
  const std::vector<Node>& fused = specimen.graph.main.nodes;
  if (!fused.empty() && !std::ranges::equal(saved, fused, {}, &Node::type, &Node::type)) {
    specimens.push_back(std::move(specimen));
  }
}

// An extra model is in the folder of its inputs.npz, or in the folder `model` beside that file.
std::vector<Specimen> LoadSpecimens() {
  std::vector<Specimen> specimens;
  for (const SeedModel& model : SeedModels()) {
    const TemporaryFolder folder;
    AddWithFused(Load(model.writer.Save(folder.path()), model.inputs), specimens);
  }
  for (const std::filesystem::path& inputs : ExtraFiles({"inputs.npz"})) {
    const std::filesystem::path beside = inputs.parent_path() / "model";
    try {
      AddWithFused(Load(exists(beside) ? beside : inputs.parent_path(), cli::ReadNpz(inputs)),
                   specimens);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a model that fails is no seed
    }
  }
  return specimens;
}

const std::vector<Specimen>& Specimens() {
  static const std::vector<Specimen> specimens = LoadSpecimens();
  return specimens;
}

}  // namespace

std::vector<std::string> Seeds() {
  std::minstd_rand random;
  std::vector<std::string> seeds(std::max<size_t>(16 * Specimens().size(), 1024));
  for (std::string& seed : seeds) {
    for (int i = 0; i < 32; ++i) seed += static_cast<char>(random() >> 8);
  }
  return seeds;
}

void Try(std::string_view input) {
  static const bool verbose = std::getenv("SCULL_FUZZ_VERBOSE") != nullptr;
  Choices choices(input);
  Specimen specimen = choices.Among(Specimens());
  const bool differentiate = choices.OneIn(3);
  ModelOptions options = {.threads = 1, .optimize = choices.OneIn(2), .limits = kLimits};
  if (verbose) fmt::print(stderr, "optimize {}, gradients {}\n", options.optimize, differentiate);
  for (size_t left = 1 + choices.Below(3); left > 0; --left) {
    const AllocationLimit limit(kLimits.tensor_bytes);
    const std::string change = Mutate(specimen, Specimens(), choices);
    if (verbose) fmt::print(stderr, "{}\n", change);
  }
  const std::vector<Tensor> outputs = Run(Model(specimen.graph, options), specimen.inputs);
  if (!differentiate) return;

  // An output has the shape and type that its own gradient needs.
  options.differentiate = {specimen.graph.output_names[0]};
  specimen.inputs.push_back(outputs[0]);
  Run(Model(specimen.graph, options), specimen.inputs);
}

}  // namespace scull::test::fuzz
