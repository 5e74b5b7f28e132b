// scull quantize: a copy of a model with its weights in int8.
#include "paddle/fluid/inference/quantize.h"

#include <filesystem>

#include "paddle/fluid/platform/printable.h"
#include "tools/cli/command.h"
#include "tools/cli/flags.h"
#include "tools/cli/inputs.h"
#include "tools/cli/json.h"
#include "tools/cli/npz.h"

DEFINE_string(exclude, "", "the parameters to keep in float32, separated by commas");

namespace scull::cli {
namespace {

std::vector<QuantizeSample> ReadSamples(const std::string& source, const std::string& path,
                                        const Limits& limits) {
  if (source.empty()) return {};
  const Model model(path, {.optimize = false, .limits = limits});  // only for what it declares
  const std::vector<std::string> files =
      std::filesystem::is_directory(source) ? NpzFilesIn(source) : std::vector{source};
  std::vector<QuantizeSample> samples;
  samples.reserve(files.size());
  for (const std::string& file : files) {
    samples.push_back(
        {FitInputs(ReadNpz(file, /*gradients=*/false, limits), model.inputs()), file});
  }
  return samples;
}

bool HasErrors(const OutputChange& output) {
  return IsFloat(output.dtype) && !IsHalf(output.dtype);
}

Json ToJson(const QuantizeReport& report) {
  Json parameters = Json::array();
  for (const QuantizedInfo& parameter : report.parameters) {
    parameters.push_back({{"name", parameter.name},
                          {"shape", std::vector(parameter.shape.begin(), parameter.shape.end())},
                          {"bytes_before", parameter.bytes_before},
                          {"bytes_after", parameter.bytes_after}});
  }
  Json outputs = Json::array();
  for (const OutputChange& output : report.outputs) {
    outputs.push_back({{"name", output.name},
                       {"dtype", ToString(output.dtype)},
                       {"equal_share", output.equal_share}});
    if (!HasErrors(output)) continue;
    outputs.back()["max_error"] = output.max_error;
    outputs.back()["relative_error"] = output.relative_error;
    outputs.back()["cosine"] = output.cosine;
  }
  return {{"parameters", parameters},
          {"bytes_before", report.bytes_before},
          {"bytes_after", report.bytes_after},
          {"outputs", outputs}};
}

void Print(const QuantizeReport& report) {
  fmt::print("Parameters now in int8: {}\n", report.parameters.size());
  for (const QuantizedInfo& parameter : report.parameters) {
    fmt::print("  {}: {}, {} -> {} bytes\n", Printable(parameter.name), parameter.shape,
               parameter.bytes_before, parameter.bytes_after);
  }
  fmt::print("Saved to {}: {} -> {} bytes, {:.2f}x smaller\n", FLAGS_save, report.bytes_before,
             report.bytes_after,
             static_cast<double>(report.bytes_before) / static_cast<double>(report.bytes_after));
  if (!report.outputs.empty()) fmt::print("How far the outputs moved\n");
  for (const OutputChange& output : report.outputs) {
    if (HasErrors(output)) {
      fmt::print("  {}: max error {:.3g}, relative error {:.3g}, cosine {:.6f}\n",
                 Printable(output.name), output.max_error, output.relative_error, output.cosine);
    } else {
      fmt::print("  {}: {:.2f}% of the elements are equal\n", Printable(output.name),
                 100 * output.equal_share);
    }
  }
}

void QuantizeModel(const std::string& path) {
  if (FLAGS_save.empty()) throw UsageError("quantize needs --save=DIR");
  QuantizeOptions options = {.exclude = SplitAtCommas(FLAGS_exclude),
                             .model = ModelOptionsFromFlags()};
  options.samples = ReadSamples(FLAGS_inputs, path, options.model.limits);
  const QuantizeReport report = Quantize(path, FLAGS_save, options);
  if (FLAGS_json) return fmt::print("{}\n", ToText(ToJson(report)));
  Print(report);
}

}  // namespace

Command QuantizeCommand() {
  return {.name = "quantize",
          .summary = "Save a copy of a model with its weights in int8",
          .operand = "MODEL",
          .flags = WithModelFlags({"save", "inputs", "exclude", "json"}),
          .execute = QuantizeModel};
}

}  // namespace scull::cli
