#include "paddle/fluid/inference/model.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "paddle/fluid/inference/graph_builder.h"
#include "paddle/fluid/platform/printable.h"
#include "paddle/fluid/pybind/arrays.h"
#include "paddle/fluid/pybind/long_call.h"

namespace scull::python {
namespace {

// `source` is a path, as bytes, or a GraphBuilder.
void Construct(Model* self, nb::handle source, const std::string& device, int threads,
               const std::optional<std::string>& isa, bool optimize, const std::string& limits,
               const std::vector<std::string>& differentiate, bool sparse_gradients,
               const std::string& precision, bool replay) {
  const ModelOptions options = {.device = Place::Parse(device),
                                .threads = threads,
                                .isa = isa ? std::optional(ParseIsa(*isa)) : std::nullopt,
                                .optimize = optimize,
                                .limits = ParseLimits(limits),
                                .differentiate = differentiate,
                                .sparse_gradients = sparse_gradients,
                                .precision = ParsePrecision(precision),
                                .replay = replay};
  if (nb::isinstance<GraphBuilder>(source)) {
    const GraphBuilder graph = nb::cast<const GraphBuilder&>(source);
    const nb::gil_scoped_release unlocked;
    new (self) Model(graph.Compile(options));
    return;
  }
  const std::string file = StringOf(nb::cast<nb::bytes>(source));
  const nb::gil_scoped_release unlocked;
  new (self) Model(file, options);
}

nb::list Describe(const std::vector<TensorInfo>& infos) {
  nb::list described;
  for (const auto& [name, dtype, shape, lod_levels] : infos) {
    described.append(nb::make_tuple(Printable(name), std::string(ToString(dtype)),
                                    std::vector<int64_t>(shape.begin(), shape.end()), lod_levels));
  }
  return described;
}

nb::list Run(const Model& model, const std::vector<Operand>& operands) {
  SCULL_ENFORCE(operands.size() == model.inputs().size(), "the model has {} input(s), got {}",
                model.inputs().size(), operands.size());
  std::vector<Tensor> inputs;
  inputs.reserve(operands.size());
  for (size_t i = 0; i < operands.size(); ++i) {
    inputs.push_back(Borrow(operands[i], "the input '" + model.inputs()[i].name + "'"));
  }
  std::vector<Tensor> outputs(model.outputs().size());
  {
    const LongCall unlocked;
    model.Run(inputs, outputs);
  }
  nb::list results;
  for (const Tensor& output : outputs) results.append(Export(output));
  return results;
}

}  // namespace

void BindModel(nb::module_& module) {
  using nb::arg;
  nb::class_<Model>(module, "Model")
      .def("__init__", &Construct, arg("source"), arg("device"), arg("threads"), arg("isa").none(),
           arg("optimize"), arg("limits"), arg("differentiate"), arg("sparse_gradients"),
           arg("precision"), arg("replay"))
      .def("inputs", [](const Model& model) { return Describe(model.inputs()); })
      .def("outputs", [](const Model& model) { return Describe(model.outputs()); })
      .def("run", &Run);
}

}  // namespace scull::python
