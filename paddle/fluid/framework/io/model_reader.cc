#include "paddle/fluid/framework/io/model_reader.h"

#include <google/protobuf/arena.h>

#include <new>
#include <utility>

#include "paddle/fluid/framework/io/foreign_files.h"
#include "paddle/fluid/framework/io/input_file.h"
#include "paddle/fluid/framework/io/model_files.h"
#include "paddle/fluid/framework/io/pir_graph.h"
#include "paddle/fluid/framework/io/program_graph.h"
#include "paddle/fluid/framework/io/tensor_record.h"
#include "paddle/fluid/platform/allocation_limit.h"

namespace scull {
namespace {

io::ProgramGraph ReadProgramDesc(const std::string& bytes, const Limits& limits) {
  google::protobuf::Arena arena;
  auto* program = google::protobuf::Arena::CreateMessage<proto::Program>(&arena);
  SCULL_ENFORCE(program->ParseFromString(bytes) && program->blocks_size() > 0,
                "it is not a Paddle program, or is damaged");
  return io::ToGraph(*program, limits);
}

// A file that cannot be read may be something else altogether, which is then the better message.
template <typename Read>
auto ReadFile(const std::filesystem::path& path, Read read) {
  try {
    io::InputFile file(path);
    return read(file);
  } catch (const Error&) {
    io::RefuseIfForeign(path);
    throw;
  } catch (const std::bad_alloc&) {
    Fail(ErrorCode::kOutOfMemory, "out of memory while reading {}", path.string());
  }
}

io::ProgramGraph ReadProgram(const std::filesystem::path& path, const Limits& limits) {
  return ReadFile(path, [&](io::InputFile& file) {
    if (std::cmp_greater(file.remaining(), limits.program_bytes)) {
      FailAtLimit(ErrorCode::kUnsupported,
                  fmt::format("the program {} has {} bytes", file.name(), file.remaining()),
                  "program_bytes", limits.program_bytes);
    }
    const std::string bytes = file.ReadBytes(file.remaining(), "the program");
    try {
      return io::IsPir(path) ? io::ToGraph(io::ParsePir(bytes, limits), limits)
                             : ReadProgramDesc(bytes, limits);
    } catch (const Error& error) {
      Fail(error.code(), "{}: {}", file.name(), error.what());
    }
  });
}

// Reads a file that holds exactly these parameters, in this order.
void ReadWeights(const std::filesystem::path& path, std::span<const ValueId> parameters,
                 Graph& graph) {
  ReadFile(path, [&](io::InputFile& file) {
    for (const ValueId parameter : parameters) io::ReadParameter(file, graph.values[parameter]);
    SCULL_ENFORCE(file.remaining() == 0,
                  "{} is too long: {} bytes are left after the last parameter, {}", file.name(),
                  file.remaining(), graph.values[parameters.back()].name);
  });
}

}  // namespace

Graph ReadModel(const std::string& path, const Limits& limits) {
  const AllocationLimit limit(limits.tensor_bytes);
  const std::filesystem::path program = io::FindProgram(path);
  auto [graph, parameters] = ReadProgram(program, limits);
  if (parameters.empty()) return std::move(graph);

  std::vector<std::string> names;
  names.reserve(parameters.size());
  for (const ValueId parameter : parameters) names.push_back(graph.values[parameter].name);
  if (const auto combined = io::FindCombinedWeights(program, names)) {
    ReadWeights(*combined, parameters, graph);
  } else {
    for (size_t i = 0; i < names.size(); ++i) {
      ReadWeights(io::ParameterFile(program, names[i]), std::span(parameters).subspan(i, 1), graph);
    }
  }
  return std::move(graph);
}

}  // namespace scull
