#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "paddle/fluid/platform/build_config.h"
#include "paddle/fluid/pybind/bindings.h"
#include "tools/cli/command_line.h"

namespace scull::python {
namespace {

int RunCommandLine(const std::vector<nb::bytes>& arguments) {
  std::vector<std::string> words;
  words.reserve(arguments.size());
  for (const nb::bytes& argument : arguments) words.push_back(StringOf(argument));
  return cli::RunCommandLine(words);
}

void BindAll(nb::module_& module) {
  // A daemon thread or a forked child may end with objects alive, and the library never prints.
  nb::set_leak_warnings(false);
  TranslateErrors();
  module.attr("version") = SCULL_VERSION;
  module.def("run_command_line", &RunCommandLine);
  BindGraph(module);
  BindLac(module);
  BindLod(module);
  BindModel(module);
  BindOps(module);
  BindQuantize(module);
  BindTrainer(module);
}

}  // namespace
}  // namespace scull::python

NB_MODULE(_core, module) { scull::python::BindAll(module); }
