// What the tests of the passes share.
#pragma once

#include "paddle/fluid/framework/io/model_reader.h"
#include "paddle/fluid/framework/on_host.h"
#include "paddle/fluid/inference/prepare/optimize.h"
#include "paddle/fluid/operators/builtin_operators.h"
#include "tests/inference/tagger.h"

namespace scull::test {

// The operators that are left after the passes, once it is checked that they changed no result.
// Those on the host are in brackets.
inline std::string Optimized(const ProgramEncoder& writer, const TensorMap& inputs,
                             const std::vector<std::string>& disabled = {},
                             Place device = Place::Cpu()) {
  const TemporaryFolder folder;
  const std::string path = writer.Save(folder.path());
  ExpectSame(Model(path, {.device = device, .disabled_passes = disabled}).Run(inputs),
             Model(path, {.device = device, .optimize = false}).Run(inputs), 1e-5);
  Graph graph = ReadModel(path);
  Optimize(graph, operators::BuiltinOperators(), disabled, device);
  std::string types;
  ForEachNode(graph.main, [&](const Node& node) {
    types += (types.empty() ? "" : " ") + (IsOnHost(node) ? "[" + node.type + "]" : node.type);
  });
  return types;
}

}  // namespace scull::test
