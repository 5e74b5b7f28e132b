#include "paddle/fluid/training/trainer.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "paddle/fluid/platform/profiler.h"
#include "paddle/fluid/pybind/arrays.h"
#include "paddle/fluid/pybind/long_call.h"
#include "paddle/fluid/training/together.h"
#include "paddle/fluid/training/training_modes.h"
#include "tools/cli/writable.h"

namespace scull::python {
namespace {

using math::OptimizerOptions;
using Names = std::vector<std::string>;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

// Runs `work` on a path without the GIL. All ranks wait for rank 0 to do it, and share its error.
void OnRankZero(collective::Group& group, const nb::bytes& path,
                FunctionRef<void(const std::string&)> work) {
  const std::string file = StringOf(path);
  const nb::gil_scoped_release unlocked;
  training::Together(group, [&] {
    if (group.rank() == 0) work(file);
  });
}

void BindGroup(nb::module_& module) {
  using collective::Group;
  nb::class_<Group>(module, "Group")
      .def(nb::init<>())
      .def_static("world", &collective::World, nb::rv_policy::reference, Unlocked())
      .def_prop_ro("rank", &Group::rank)
      .def_prop_ro("size", &Group::size)
      .def("check_can_write_file",
           [](Group& group, const nb::bytes& path) {
             OnRankZero(group, path, [](const std::string& file) { cli::CheckCanWriteFile(file); });
           })
      .def("check_can_write_folder",
           [](Group& group, const nb::bytes& path) {
             OnRankZero(group, path,
                        [](const std::string& folder) { cli::CheckCanWriteFolder(folder); });
           })
      .def("save",
           [](Group& group, const GraphBuilder& graph, const nb::bytes& path) {
             OnRankZero(group, path, [&](const std::string& folder) { graph.Save(folder); });
           })
      .def("save_checkpoint", [](Group& group, const Trainer& trainer, const nb::bytes& path,
                                 int64_t epoch, int64_t batch) {
        OnRankZero(group, path, [&](const std::string& file) {
          trainer.SaveCheckpoint(file, {epoch, batch});
        });
      });
}

void BindOptimizer(nb::module_& module) {
  nb::class_<OptimizerOptions>(module, "OptimizerOptions")
      .def("__init__",
           [](OptimizerOptions* self, const std::string& rule) {
             new (self) OptimizerOptions{.rule = math::ParseOptimizerRule(rule)};
           })
      .def("names",
           [](const OptimizerOptions& options) {
             const auto names = math::OptimizerOptionNames(options.rule);
             return Names(names.begin(), names.end());
           })
      .def_rw("mu", &OptimizerOptions::mu)
      .def_rw("use_nesterov", &OptimizerOptions::use_nesterov)
      .def_rw("beta1", &OptimizerOptions::beta1)
      .def_rw("beta2", &OptimizerOptions::beta2)
      .def_rw("epsilon", &OptimizerOptions::epsilon)
      .def_rw("lazy_mode", &OptimizerOptions::lazy_mode)
      .def_rw("decay", &OptimizerOptions::decay)
      .def_rw("momentum", &OptimizerOptions::momentum)
      .def_rw("centered", &OptimizerOptions::centered)
      .def_rw("l1", &OptimizerOptions::l1)
      .def_rw("l2", &OptimizerOptions::l2)
      .def_rw("lr_power", &OptimizerOptions::lr_power)
      .def_rw("weight_decay", &OptimizerOptions::weight_decay);
}

void Construct(Trainer* self, const GraphBuilder& graph, collective::Group& group,
               const std::string& loss, const OptimizerOptions& optimizer, double learning_rate,
               std::optional<double> clip_global_norm, const Names& frozen, bool train_dropout,
               bool train_batch_norm, uint64_t seed, const std::string& device, int threads,
               const std::optional<std::string>& isa, bool optimize, const std::string& limits) {
  const bool own_gpu = device == "gpu" && group.size() > 1;
  new (self) Trainer(graph, {.loss = loss,
                             .optimizer = optimizer,
                             .learning_rate = learning_rate,
                             .clip_global_norm = clip_global_norm,
                             .frozen = frozen,
                             .train_dropout = train_dropout,
                             .train_batch_norm = train_batch_norm,
                             .seed = seed,
                             .device = own_gpu ? group.LocalGpu() : Place::Parse(device),
                             .threads = threads,
                             .isa = isa ? std::optional(ParseIsa(*isa)) : std::nullopt,
                             .optimize = optimize,
                             .limits = ParseLimits(limits),
                             .group = &group});
}

Names InputNames(const Trainer& trainer) {
  Names names;
  names.reserve(trainer.inputs().size());
  for (const TensorInfo& input : trainer.inputs()) names.push_back(input.name);
  return names;
}

// `operands_of(i)` gives batch i in the order of the inputs. It is called inside the step, so that
// a batch which does not convert on one rank fails the step on all.
double Step(Trainer& trainer, int64_t count, const nb::callable& operands_of, Profiler* profiler) {
  std::vector<Operand> operands;
  TensorMap tensors;
  const auto batch = [&](int64_t index) -> const TensorMap& {
    const nb::gil_scoped_acquire locked;
    operands = nb::cast<std::vector<Operand>>(operands_of(index));
    for (size_t i = 0; i < trainer.inputs().size(); ++i) {
      const std::string& name = trainer.inputs()[i].name;
      tensors[name] = Borrow(operands.at(i), "the input '" + name + "'");
    }
    return tensors;
  };
  const LongCall unlocked;
  return trainer.Step(count, batch, {}, profiler);
}

std::map<std::string, double> SecondsByEvent(const Profiler& profiler) {
  std::map<std::string, double> seconds;
  for (const Profiler::Total& total : profiler.totals()) seconds[total.name] = total.seconds;
  return seconds;
}

std::pair<int64_t, int64_t> LoadCheckpoint(Trainer& trainer, const nb::bytes& path) {
  const std::string file = StringOf(path);
  const nb::gil_scoped_release unlocked;
  const DataPosition position = trainer.LoadCheckpoint(file);
  return {position.epoch, position.batch};
}

GraphBuilder ForInference(const GraphBuilder& builder) {
  Graph graph = builder.PrunedGraph();
  training::SetInferenceModes(graph);
  return GraphBuilder(std::move(graph));
}

}  // namespace

void BindTrainer(nb::module_& module) {
  using nb::arg;
  BindGroup(module);
  BindOptimizer(module);
  module.def("for_inference", &ForInference);
  nb::class_<Profiler>(module, "Profiler").def(nb::init<>()).def("seconds", &SecondsByEvent);
  nb::class_<Trainer>(module, "Trainer")
      .def("__init__", &Construct, arg("graph"), arg("group"), arg("loss"), arg("optimizer"),
           arg("learning_rate"), arg("clip_global_norm").none(), arg("frozen"),
           arg("train_dropout"), arg("train_batch_norm"), arg("seed"), arg("device"),
           arg("threads"), arg("isa").none(), arg("optimize"), arg("limits"),
           nb::keep_alive<1, 3>(), Unlocked())
      .def("inputs", &InputNames)
      .def("trained", &Trainer::trained)
      .def("steps", &Trainer::steps)
      .def_prop_rw("learning_rate", &Trainer::learning_rate, &Trainer::set_learning_rate)
      .def("step", &Step, arg("count"), arg("operands_of"), arg("profiler").none())
      .def("get_parameter",
           [](const Trainer& trainer, const std::string& name) {
             return ExportArray(trainer.GetParameter(name));
           })
      .def("snapshot", &Trainer::Snapshot, Unlocked())
      .def("load_checkpoint", &LoadCheckpoint);
}

}  // namespace scull::python
