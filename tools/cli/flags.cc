#include "tools/cli/flags.h"

#include <sstream>

#include "paddle/fluid/inference/prepare/optimize.h"
#include "paddle/fluid/inference/prepare/prepare.h"
#include "paddle/fluid/operators/builtin_operators.h"
#include "tools/cli/command.h"

DEFINE_string(inputs, "",
              "an .npz file of inputs by name, or one .npy; bench and quantize also take a folder");
DEFINE_string(outputs, "",
              "the .npz file to write: run's outputs, or train's losses and final parameters");
DEFINE_string(save, "", "the folder to write the new model into");
DEFINE_bool(json, false, "whether to print JSON instead of text");

DEFINE_string(device, "cpu", "cpu, gpu or gpu:N");
DEFINE_int32(threads, 0, "the number of threads, or 0 for as many as the process may keep busy");
DEFINE_validator(threads, [](const char*, int32_t threads) { return threads >= 0; });
DEFINE_string(isa, "", "an instruction set that 'scull info' lists, instead of the best one");
DEFINE_bool(optimize, true, "whether to fuse operators; false runs each as the file lists it");
DEFINE_string(disable_passes, "", "the optimisation passes to leave out, separated by commas");
DEFINE_string(limits, "", "limits to change, such as tensor_bytes=64G,loop_iterations=10M");
DEFINE_string(precision, "fp32",
              "fp32, or on a GPU fp16 or bf16: how weights and values are stored");
DEFINE_bool(replay, true, "whether a GPU replays a run as one graph once its shapes repeat");

namespace scull::cli {
namespace {

std::vector<std::string> ParsePasses(const std::string& list) {
  std::vector<std::string> passes = SplitAtCommas(list);
  if (!passes.empty()) {
    Graph empty;  // only to have the names checked
    Optimize(empty, operators::BuiltinOperators(), passes);
  }
  return passes;
}

}  // namespace

std::vector<std::string> WithModelFlags(std::vector<std::string> flags) {
  flags.insert(flags.end(), {"device", "threads", "isa", "optimize", "disable_passes", "limits"});
  return flags;
}

std::vector<std::string> WithInferenceFlags(std::vector<std::string> flags) {
  flags = WithModelFlags(std::move(flags));
  flags.insert(flags.end(), {"precision", "replay"});
  return flags;
}

ModelOptions ModelOptionsFromFlags() {
  try {
    ModelOptions options = {
        .device = Place::Parse(FLAGS_device),
        .threads = FLAGS_threads,
        .isa = FLAGS_isa.empty() ? std::nullopt : std::optional(ParseIsa(FLAGS_isa)),
        .optimize = FLAGS_optimize,
        .disabled_passes = ParsePasses(FLAGS_disable_passes),
        .limits = ParseLimits(FLAGS_limits),
        .precision = ParsePrecision(FLAGS_precision),
        .replay = FLAGS_replay};
    CheckPrecision(options);
    return options;
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

std::vector<std::string> SplitAtCommas(const std::string& list) {
  std::vector<std::string> items;
  std::istringstream stream(list);
  for (std::string item; std::getline(stream, item, ',');) items.push_back(item);
  return items;
}

}  // namespace scull::cli
