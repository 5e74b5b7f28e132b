#include "paddle/fluid/framework/io/model_writer.h"

#include "paddle/fluid/framework/io/atomic_save.h"
#include "paddle/fluid/framework/io/model_files.h"
#include "paddle/fluid/framework/io/model_reader.h"
#include "paddle/fluid/framework/io/program_writer.h"
#include "paddle/fluid/framework/io/tensor_writer.h"

namespace scull {
namespace {

namespace fs = std::filesystem;

// What a save takes over from the model that is in its folder.
struct Predecessor {
  std::string stem = "model";
  std::vector<std::string> files;
};

// The names of a model's files. None unless they prove to be a model.
std::vector<std::string> FilesOf(const fs::path& program) {
  try {
    std::vector<std::string> names;
    for (const Value& value : ReadModel(program).values) {
      if (value.constant.defined()) names.push_back(value.name);
    }
    if (const auto combined = io::FindCombinedWeights(program, names)) {
      names = {combined->filename()};
    }
    std::erase_if(names, [](const std::string& name) { return name.find('/') != name.npos; });
    names.push_back(program.filename());
    return names;
  } catch (const Error&) {
    return {};
  }
}

Predecessor PredecessorIn(const fs::path& folder) {
  fs::path program;
  try {
    program = io::FindProgram(folder / ".");
  } catch (const Error&) {
    return {};
  }
  // A PIR program of the same name would be left with weights that are not its own.
  if (program.extension() == ".pdmodel") {
    return {program.stem(), FilesOf(fs::path(program).replace_extension(".json"))};
  }
  std::vector<std::string> files = FilesOf(program);
  return {io::IsPir(program) && !files.empty() ? program.stem() : "model", std::move(files)};
}

}  // namespace

void WriteModel(const Graph& graph, const std::string& folder) {
  const io::SerializedProgram program = io::Serialize(graph);
  Predecessor old = PredecessorIn(folder);
  const std::string weights_name = old.stem + ".pdiparams";
  old.files.push_back(weights_name);  // a model without parameters has no such file

  const auto write = [&](const fs::path& staging) {
    io::OutputFile file(staging / (old.stem + ".pdmodel"));
    file.Write(program.bytes.data(), program.bytes.size());
    file.Close();
    if (!program.parameters.empty()) {
      io::OutputFile weights(staging / weights_name);
      for (const auto& [name, tensor] : program.parameters) io::WriteTensor(weights, tensor);
      weights.Close();
    }
  };
  io::SaveFolder(folder, write, old.files);
}

}  // namespace scull
