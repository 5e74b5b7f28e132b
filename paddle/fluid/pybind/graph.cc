#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "paddle/fluid/inference/layers.h"
#include "paddle/fluid/pybind/arrays.h"

namespace scull::python {
namespace {

using Dims = std::vector<int64_t>;
using Name = const std::string&;
using Declaration = std::tuple<std::string, std::string, Dims, int>;

DataType TypeNamed(const std::string& name) {
  for (int code = 0; code <= static_cast<int>(DataType::kFloat64); ++code) {
    if (ToString(static_cast<DataType>(code)) == name) return static_cast<DataType>(code);
  }
  Fail(ErrorCode::kUnsupported, "the type {} is not supported", name);
}

std::vector<Var> AddOp(GraphBuilder& graph, Name type, const GraphBuilder::OpInputs& inputs,
                       const GraphBuilder::OpAttributes& attributes,
                       const std::vector<std::string>& slots,
                       const std::vector<Declaration>& declarations) {
  std::vector<OpResult> results(slots.size());
  for (size_t i = 0; i < slots.size(); ++i) {
    results[i].slot = slots[i];
    if (i >= declarations.size()) continue;
    const auto& [name, dtype, dims, lod_levels] = declarations[i];
    results[i].declared = {name, TypeNamed(dtype), Shape(dims), lod_levels};
  }
  return graph.AddOp(type, inputs, attributes, results);
}

nb::list Outputs(const GraphBuilder& graph) {
  nb::list outputs;
  for (const auto& [name, var] : graph.Outputs()) outputs.append(nb::make_tuple(name, var));
  return outputs;
}

void SetOutputs(GraphBuilder& graph, const std::vector<std::string>& names,
                const std::vector<Var>& vars) {
  std::vector<NamedVar> outputs;
  outputs.reserve(names.size());
  for (size_t i = 0; i < names.size(); ++i) outputs.push_back({names[i], vars.at(i)});
  graph.SetOutputs(outputs);
}

GraphBuilder Load(const nb::bytes& path, uint64_t seed) {
  const std::string file = StringOf(path);
  const nb::gil_scoped_release unlocked;
  return GraphBuilder::Load(file, seed);
}

// `graph` is a copy, since other threads may change the original meanwhile.
// NOLINTNEXTLINE(performance-unnecessary-value-param)
void Save(GraphBuilder graph, const nb::bytes& path) {
  const std::string folder = StringOf(path);
  const nb::gil_scoped_release unlocked;
  graph.Save(folder);
}

void BindParts(nb::module_& module) {
  using nb::arg;
  nb::class_<Var>(module, "Var", "A variable of a Graph. In its shape, -1 is any size.")
      .def_prop_ro("name", &Var::name)
      .def_prop_ro("dtype", [](const Var& var) { return std::string(ToString(var.dtype())); })
      .def_prop_ro("shape",
                   [](const Var& var) {
                     return nb::tuple(nb::cast(Dims(var.shape().begin(), var.shape().end())));
                   })
      .def_prop_ro("lod_levels", &Var::lod_levels)
      .def("__repr__", [](const Var& var) {
        return fmt::format("<Var {}: {}{}{}>", var.name(), var.dtype(), var.shape(),
                           var.lod_levels() > 0 ? " ragged" : "");
      });
  nb::class_<Initializer>(module, "Initializer", "The first values of a parameter.")
      .def_static("constant", &Initializer::Constant, arg("value"))
      .def_static("uniform", &Initializer::Uniform, arg("low"), arg("high"))
      .def_static("normal", &Initializer::Normal, arg("mean"), arg("deviation"))
      .def_static("xavier", &Initializer::Xavier);
  nb::class_<layers::Weights>(module, "Weights").def(nb::init<std::string, Initializer>());
  nb::class_<layers::Window>(module, "Window").def(nb::init<int64_t, int64_t, int64_t>());
  nb::class_<layers::Recurrence>(module, "Recurrence")
      .def(nb::init<bool, std::optional<Var>, std::optional<Var>>(), arg("reverse"),
           arg("hidden").none(), arg("cell").none());
}

void BindLayers(nb::class_<GraphBuilder>& builder) {
  builder.def("embedding", &layers::Embedding)
      .def("fc", &layers::Fc)
      .def("gru", &layers::Gru)
      .def("lstm", &layers::Lstm)
      .def("gru_unit", &layers::GruUnit)
      .def("conv2d", &layers::Conv2d)
      .def("pool2d", &layers::Pool2d)
      .def("batch_norm", &layers::BatchNorm)
      .def("dropout", &layers::Dropout)
      .def("layer_norm", &layers::LayerNorm)
      .def("softmax", &layers::Softmax)
      .def("activation", &layers::Activation)
      .def("add", &layers::Add)
      .def("concat", &layers::Concat)
      .def("sequence_pool", &layers::SequencePool)
      .def("mean", &layers::Mean)
      .def("softmax_with_cross_entropy", &layers::SoftmaxWithCrossEntropy)
      .def("hierarchical_sigmoid", &layers::HierarchicalSigmoid)
      .def("linear_chain_crf", &layers::LinearChainCrf)
      .def("crf_decoding", &layers::CrfDecoding);
}

}  // namespace

void BindGraph(nb::module_& module) {
  BindParts(module);
  nb::class_<GraphBuilder> builder(module, "GraphBuilder");
  builder.def(nb::init<uint64_t>())
      .def_static("load", &Load)
      .def("save", &Save)
      .def("copy", [](const GraphBuilder& graph) { return graph; })
      .def("add_input",
           [](GraphBuilder& graph, Name name, Name dtype, const Dims& dims, int lod_levels) {
             return graph.AddInput(name, TypeNamed(dtype), Shape(dims), lod_levels);
           })
      .def("add_parameter",
           [](GraphBuilder& graph, Name name, const Dims& dims, const Initializer& initializer,
              Name dtype) {
             return graph.AddParameter(name, Shape(dims), initializer, TypeNamed(dtype));
           })
      .def("add_value",
           [](GraphBuilder& graph, Name name, const Array& value) {
             return graph.AddParameter(name, Borrow(value, name));
           })
      .def("add_op", &AddOp)
      .def("variables", &GraphBuilder::Variables)
      .def("inputs", &GraphBuilder::Inputs)
      .def("parameters", &GraphBuilder::Parameters)
      .def("outputs", &Outputs)
      .def("find", &GraphBuilder::Find)
      .def("has", &GraphBuilder::Has)
      .def("cut_as_input", &GraphBuilder::CutAsInput)
      .def("set_outputs", &SetOutputs)
      .def("add_output", &GraphBuilder::AddOutput)
      .def("freeze", &GraphBuilder::Freeze)
      .def("unfreeze", &GraphBuilder::Unfreeze)
      .def("frozen", &GraphBuilder::Frozen)
      .def("get_parameter", [](const GraphBuilder& graph,
                               Name name) { return ExportArray(graph.GetParameter(name)); })
      .def("set_parameter", [](GraphBuilder& graph, Name name, const Array& value) {
        graph.SetParameter(name, Borrow(value, name));
      });
  BindLayers(builder);
}

}  // namespace scull::python
