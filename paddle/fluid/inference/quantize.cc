#include "paddle/fluid/inference/quantize.h"

#include <filesystem>

#include "paddle/fluid/framework/io/model_files.h"
#include "paddle/fluid/framework/io/model_reader.h"
#include "paddle/fluid/framework/io/model_writer.h"
#include "paddle/fluid/inference/quantization/output_comparison.h"
#include "paddle/fluid/inference/quantization/quantize_weights.h"

namespace scull {
namespace {

namespace fs = std::filesystem;

// The files that `graph` was read from.
std::vector<fs::path> FilesOf(const std::string& path, const Graph& graph) {
  std::vector<fs::path> files = {io::FindProgram(path)};
  std::vector<std::string> parameters;
  for (const Value& value : graph.values) {
    if (value.constant.defined()) parameters.push_back(value.name);
  }
  if (parameters.empty()) return files;
  if (const auto combined = io::FindCombinedWeights(files[0], parameters)) {
    return {files[0], *combined};
  }
  for (const std::string& name : parameters) files.push_back(io::ParameterFile(files[0], name));
  return files;
}

int64_t BytesOf(const std::vector<fs::path>& files) {
  uintmax_t bytes = 0;
  for (const fs::path& file : files) bytes += fs::file_size(file);
  return static_cast<int64_t>(bytes);
}

// Whether the two are one file, or `outer` is a folder above `inner`, whatever they are called.
bool Encloses(const fs::path& outer, fs::path inner) {
  for (std::error_code missing;; inner = inner.parent_path()) {
    if (fs::equivalent(outer, inner, missing)) return true;
    if (!inner.has_relative_path()) return false;
  }
}

// A source may be a link, and then both it and what it leads to must stay.
void CheckSpares(const fs::path& folder, const std::vector<fs::path>& sources) {
  for (const fs::path& source : sources) {
    SCULL_ENFORCE(!Encloses(folder, fs::canonical(fs::absolute(source).parent_path())) &&
                      !Encloses(folder, fs::canonical(source)),
                  "saving to {} could overwrite its source, {}; choose another folder",
                  folder.string(), source.string());
  }
}

std::vector<OutputChange> Compare(const Model& original, const Model& quantized,
                                  const std::vector<QuantizeSample>& samples) {
  const std::vector<TensorInfo>& outputs = original.outputs();
  std::vector<OutputComparison> comparisons(outputs.size());
  for (size_t index = 0; index < samples.size(); ++index) {
    const QuantizeSample& sample = samples[index];
    try {
      const TensorMap before = original.Run(sample.inputs);
      const TensorMap after = quantized.Run(sample.inputs);
      for (size_t i = 0; i < outputs.size(); ++i) {
        comparisons[i].Add(before.at(outputs[i].name), after.at(outputs[i].name));
      }
    } catch (const Error& error) {
      Fail(error.code(), "with {}: {}",
           sample.name.empty() ? fmt::format("sample {}", index) : sample.name, error.what());
    }
  }
  std::vector<OutputChange> changes;
  changes.reserve(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    changes.push_back(comparisons[i].Result(outputs[i].name));
  }
  return changes;
}

QuantizeReport QuantizeInto(const Graph& original, const std::vector<fs::path>& sources,
                            const std::string& folder, const QuantizeOptions& options) {
  SCULL_ENFORCE(!folder.empty(), "the folder to save to has no name");
  // What is checked must be what is written, also if the name leads through a missing folder.
  const fs::path target = fs::weakly_canonical(fs::absolute(folder));
  CheckSpares(target, sources);

  Graph graph = original;
  QuantizeReport report = {QuantizeWeights(graph, options), BytesOf(sources)};
  const Model quantized(graph, options.model);  // a model that cannot be loaded is not written
  if (!options.samples.empty()) {
    report.outputs = Compare(Model(original, options.model), quantized, options.samples);
  }
  WriteModel(graph, target);
  report.bytes_after = BytesOf(FilesOf(target, graph));
  return report;
}

}  // namespace

QuantizeReport Quantize(const std::string& path, const std::string& folder,
                        const QuantizeOptions& options) {
  const Graph original = ReadModel(path, options.model.limits);
  try {
    return QuantizeInto(original, FilesOf(path, original), folder, options);
  } catch (const Error& error) {
    Fail(error.code(), "cannot quantise {}: {}", path, error.what());
  } catch (const fs::filesystem_error& error) {
    Fail(ErrorCode::kFileSystem, "cannot quantise {}: {}", path, error.what());
  }
}

}  // namespace scull
