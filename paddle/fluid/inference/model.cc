#include "paddle/fluid/inference/model.h"

#include <atomic>

#include "paddle/fluid/framework/executor.h"
#include "paddle/fluid/framework/io/model_reader.h"
#include "paddle/fluid/inference/prepare/gradients.h"
#include "paddle/fluid/inference/prepare/prepare.h"
#include "paddle/fluid/inference/run/replayer.h"
#include "paddle/fluid/inference/run/signature.h"
#include "paddle/fluid/operators/builtin_operators.h"
#include "paddle/fluid/platform/allocation_limit.h"
#include "paddle/fluid/platform/device_context_manager.h"
#include "paddle/fluid/platform/object_pool.h"

namespace scull {
namespace {

// What one call has to itself. On a GPU that includes a stream.
struct Workspace {
  Workspace(const Plan& plan, DeviceContextManager& contexts, Place device,
            [[maybe_unused]] bool replay)
      : stream(device.is_gpu() ? contexts.Create(device) : nullptr),
        executor(plan, stream != nullptr ? *stream : contexts.Get(device)) {
#if SCULL_WITH_GPU
    if (replay && device.is_gpu()) replayer.emplace(executor, static_cast<GpuContext&>(*stream));
#endif
  }

  // Returns whether it was a replay.
  bool Run(std::span<const Tensor> inputs, std::span<Tensor> outputs, Profiler* profiler) {
#if SCULL_WITH_GPU
    if (replayer) return replayer->Run(inputs, outputs, profiler);
#endif
    executor.Run(inputs, outputs, profiler);
    return false;
  }

  std::unique_ptr<DeviceContext> stream;
  Executor executor;
  std::optional<Replayer> replayer;
};

}  // namespace

struct Model::State {
  explicit State(const ModelOptions& options)
      : device(options.device),
        replay(options.replay),
        contexts({.threads = options.threads, .isa = options.isa}) {}

  Place device;
  bool replay;
  DeviceContextManager contexts;
  Signature signature;
  std::vector<TensorInfo> outputs;
  Limits limits;
  std::optional<Plan> plan;
  ObjectPool<Workspace> workspaces;
  std::atomic<int64_t> replays = 0;
};

Model::Model(const std::string& path, const ModelOptions& options)
    : Model(ReadModel(path, options.limits), options) {}

Model::Model(Graph graph, const ModelOptions& options) : state_(std::make_unique<State>(options)) {
  CheckPrecision(options);
  const DeviceContext& context = state_->contexts.Get(options.device);
  const Registry& registry = operators::BuiltinOperators();
  const AllocationLimit limit(options.limits.tensor_bytes);
  state_->limits = options.limits;
  if (!options.differentiate.empty())
    AppendGradients(graph, registry, options.differentiate, options.sparse_gradients);
  std::vector<TensorInfo> inputs;
  inputs.reserve(graph.main.arguments.size());
  for (const ValueId input : graph.main.arguments)
    inputs.push_back(InfoOf(graph.values[input], graph.values[input].name));
  state_->signature = Signature(std::move(inputs));
  for (size_t i = 0; i < graph.main.results.size(); ++i) {
    state_->outputs.push_back(InfoOf(graph.values[graph.main.results[i]], graph.output_names[i]));
  }
  Prepare(graph, registry, options);
  state_->plan.emplace(graph, registry, context);
}

Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

const std::vector<TensorInfo>& Model::inputs() const { return state_->signature.inputs(); }

const std::vector<TensorInfo>& Model::outputs() const { return state_->outputs; }

int64_t Model::replays() const { return state_->replays; }

TensorMap Model::Run(const TensorMap& inputs, Profiler* profiler) const {
  std::vector<Tensor> ordered(state_->signature.inputs().size());
  state_->signature.Order(inputs, ordered);

  std::vector<Tensor> results(state_->outputs.size());
  Run(ordered, results, profiler);
  TensorMap outputs;
  for (size_t i = 0; i < results.size(); ++i)
    outputs.emplace(state_->outputs[i].name, std::move(results[i]));
  return outputs;
}

void Model::Run(std::span<const Tensor> inputs, std::span<Tensor> outputs,
                Profiler* profiler) const {
  State& state = *state_;
  const size_t declared = state.signature.inputs().size();
  SCULL_ENFORCE(inputs.size() == declared && outputs.size() == state.outputs.size(),
                "the model has {} input(s) and {} output(s), got {} and {}", declared,
                state.outputs.size(), inputs.size(), outputs.size());
  state.signature.CheckDefined(inputs);
  const auto workspace = state.workspaces.Borrow([&] {
    return std::make_unique<Workspace>(*state.plan, state.contexts, state.device, state.replay);
  });
  workspace->executor.state().limits = state.limits;
  try {
    if (workspace->Run(inputs, outputs, profiler)) ++state.replays;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kInvalidArgument) throw;
    Fail(error.code(), "{}{}", error.what(), state.signature.Differences(inputs));
  }
}

}  // namespace scull
