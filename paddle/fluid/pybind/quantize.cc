#include "paddle/fluid/inference/quantize.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "paddle/fluid/platform/printable.h"
#include "paddle/fluid/pybind/arrays.h"
#include "paddle/fluid/pybind/long_call.h"

namespace scull::python {
namespace {

nb::tuple Describe(const QuantizeReport& report) {
  nb::list parameters;
  for (const auto& [name, shape, bytes_before, bytes_after] : report.parameters) {
    parameters.append(nb::make_tuple(Printable(name),
                                     std::vector<int64_t>(shape.begin(), shape.end()), bytes_before,
                                     bytes_after));
  }
  nb::list outputs;
  for (const OutputChange& output : report.outputs) {
    outputs.append(nb::make_tuple(Printable(output.name), std::string(ToString(output.dtype)),
                                  output.equal_share, output.max_error, output.relative_error,
                                  output.cosine));
  }
  return nb::make_tuple(parameters, report.bytes_before, report.bytes_after, outputs);
}

nb::tuple QuantizeModel(const nb::bytes& path, const nb::bytes& folder,
                        const std::vector<std::string>& exclude,
                        const std::vector<std::map<std::string, Operand>>& samples,
                        const std::string& device, int threads) {
  QuantizeOptions options = {.exclude = exclude,
                             .model = {.device = Place::Parse(device), .threads = threads}};
  for (const auto& sample : samples) {
    TensorMap& inputs = options.samples.emplace_back().inputs;
    for (const auto& [name, operand] : sample) {
      inputs.emplace(name, Borrow(operand, "the input '" + name + "'"));
    }
  }
  const std::string source = StringOf(path);
  const std::string target = StringOf(folder);
  QuantizeReport report;
  {
    const LongCall unlocked;
    report = Quantize(source, target, options);
  }
  return Describe(report);
}

}  // namespace

void BindQuantize(nb::module_& module) { module.def("quantize", &QuantizeModel); }

}  // namespace scull::python
