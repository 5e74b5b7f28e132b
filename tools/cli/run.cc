// scull run: one call of a model, from an .npz file to another.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "paddle/fluid/platform/printable.h"
#include "tools/cli/command.h"
#include "tools/cli/flags.h"
#include "tools/cli/inputs.h"
#include "tools/cli/npz.h"

DEFINE_bool(backward, false,
            "whether to give gradients too, from the arrays OUTPUT@GRAD of --inputs");

namespace scull::cli {
namespace {

template <typename T>
void PrintElements(std::span<const T> values) {
  constexpr size_t kShown = 10;
  fmt::print("  values {}{}\n", fmt::join(values.first(std::min(values.size(), kShown)), " "),
             values.size() > kShown ? " ..." : "");
  T least = values[0];
  T most = values[0];
  double sum = 0;
  for (const T value : values) {
    const bool nan = std::isnan(static_cast<double>(value));
    if (nan || value < least) least = value;
    if (nan || value > most) most = value;
    sum += static_cast<double>(value);
  }
  fmt::print("  min {}, max {}, mean {:.6g}\n", least, most,
             sum / static_cast<double>(values.size()));
}

void PrintSummary(const std::string& name, const Tensor& tensor) {
  fmt::print("{}: {}\n", Printable(name), tensor);
  if (!tensor.lod().empty()) fmt::print("  offsets {}\n", tensor.lod());
  if (tensor.numel() == 0 || IsHalf(tensor.dtype())) return;
  VisitType<bool, int8_t, uint8_t, int16_t, int32_t, int64_t, float, double>(
      tensor.dtype(), [&]<typename T>() { PrintElements(tensor.values<T>()); });
}

std::vector<std::string> SeededOutputs(const TensorMap& inputs) {
  std::vector<std::string> names;
  for (const auto& [key, tensor] : inputs) {
    if (key.ends_with(kGradientSuffix))
      names.push_back(key.substr(0, key.size() - kGradientSuffix.size()));
  }
  SCULL_ENFORCE(!names.empty(),
                "--backward needs an array OUTPUT@GRAD in --inputs, for some output of the model");
  return names;
}

void Run(const std::string& path) {
  ModelOptions options = ModelOptionsFromFlags();
  const TensorMap inputs =
      FLAGS_inputs.empty() ? TensorMap() : ReadNpz(FLAGS_inputs, FLAGS_backward, options.limits);
  if (FLAGS_backward) options.differentiate = SeededOutputs(inputs);
  const Model model(path, options);
  if (FLAGS_inputs.empty() && !model.inputs().empty()) {
    throw UsageError(fmt::format("run needs --inputs=FILE.npz, for the model's input {}",
                                 model.inputs()[0].name));
  }
  const TensorMap outputs = model.Run(FitInputs(inputs, model.inputs()));
  if (!FLAGS_outputs.empty()) return WriteNpz(FLAGS_outputs, outputs);
  for (const TensorInfo& output : model.outputs())
    PrintSummary(output.name, outputs.at(output.name));
}

}  // namespace

Command RunCommand() {
  return {.name = "run",
          .summary = "Run a model once, and save or summarise its outputs",
          .operand = "MODEL",
          .flags = WithInferenceFlags({"inputs", "outputs", "backward"}),
          .execute = Run};
}

}  // namespace scull::cli
