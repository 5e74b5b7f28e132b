#include "paddle/fluid/training/trainer.h"

#include "paddle/fluid/framework/io/model_reader.h"
#include "paddle/fluid/operators/math/global_norm.h"
#include "paddle/fluid/platform/allocation_limit.h"
#include "paddle/fluid/platform/device_context_manager.h"
#include "paddle/fluid/training/accumulator.h"
#include "paddle/fluid/training/batch_runner.h"
#include "paddle/fluid/training/checkpoint.h"
#include "paddle/fluid/training/checksum.h"
#include "paddle/fluid/training/parameter_set.h"
#include "paddle/fluid/training/together.h"
#include "paddle/fluid/training/training_modes.h"

namespace scull {

using training::NamedTensor;
using training::Outcome;
using training::Together;

struct Trainer::State {
  State(FunctionRef<GraphBuilder()> load, const TrainerOptions& given)
      : options(given),
        group(given.group != nullptr ? *given.group : alone),
        contexts({.threads = given.threads, .isa = given.isa}),
        progress{.learning_rate = given.learning_rate, .seed = given.seed} {
    Together(group, [&] {
      math::CheckOptimizerOptions(options.optimizer);
      CheckLearningRate(options.learning_rate);
      GradientScale(/*norm=*/0);  // only to have the limit checked
      context = &contexts.Get(options.device);
      builder = load();
      for (const std::string& pattern : options.frozen) builder.Freeze(pattern);
    });
    if (group.size() > 1) StartFromRankZero();
    Together(group, [&] { Prepare(); });
    if (group.size() == 1) return;
    std::vector<training::GradientExchange::Parameter> exchanged;
    exchanged.reserve(weights->parameters().size());
    for (const NamedTensor& parameter : weights->parameters())
      exchanged.push_back({parameter.name, parameter.tensor.dtype(), parameter.tensor.shape()});
    exchange.emplace(group, *context, std::move(exchanged));
  }

  void CheckLearningRate(double learning_rate) const {
    math::CheckOptimizerStep(options.optimizer, {.learning_rate = learning_rate});
  }

  double GradientScale(double norm) const {
    return options.clip_global_norm ? math::ClipScale(norm, *options.clip_global_norm) : 1;
  }

  void StartFromRankZero() {
    training::Checksum setup;
    setup.Add(fmt::format("{} {} {}", training::Describe(options.optimizer), options.learning_rate,
                          options.clip_global_norm.value_or(0)));
    for (const Var& var : builder.Parameters())
      setup.Add(fmt::format("{} {}{}", var.name(), var.dtype(), var.shape()));
    for (const std::string& name : builder.Frozen()) setup.Add(name);
    uint64_t first[] = {setup.value(), progress.seed};
    group.Broadcast(collective::kHost, first, std::ssize(first), /*root=*/0);
    Together(group, [&] {
      SCULL_ENFORCE(first[0] == setup.value(),
                    "its model, frozen parameters or optimiser differ from those of rank 0");
    });
    progress.seed = first[1];
    for (const Var& var : builder.Parameters()) {
      Tensor value = builder.GetParameter(var.name());
      training::Broadcast(group, &value);
      if (group.rank() > 0) builder.SetParameter(var.name(), value);
    }
  }

  void Prepare() {
    const AllocationLimit limit(options.limits.tensor_bytes);
    training::StepGraph step = training::MakeStepGraph(builder, options);
    std::vector<TensorInfo> all_inputs;
    for (const Var& input : builder.Inputs()) all_inputs.push_back(input.info());
    weights.emplace(*context, step, options.optimizer);
    runner.emplace(*context, step, weights->parameters(), all_inputs, options.limits);
    accumulator.emplace(*context);
    for (size_t i = 0; i < step.sparse.size(); ++i) trained.push_back(step.parameters[i].name);
    fixed = std::move(step.fixed);
  }

  // The draws of a batch depend on its place in the step, and not on the rank that it falls to.
  uint64_t SeedOfBatch(int64_t index) const {
    const RandomStream step = {progress.seed, static_cast<uint64_t>(progress.steps)};
    return step[index * group.size() + group.rank()].low;
  }

  // All that can be wrong with the outcome is found before anything changes.
  double Update(const Outcome& outcome, Profiler* profiler) {
    const auto start = Profiler::Clock::now();
    SCULL_ENFORCE(outcome.weight > 0, "the loss has no elements");
    const double norm = weights->CheckedNorm(outcome);
    weights->Update({progress.steps + 1, progress.learning_rate, GradientScale(norm)}, outcome);
    ++progress.steps;
    if (profiler != nullptr) profiler->Record("update", start);
    return outcome.loss;
  }

  Tensor OnHost(const NamedTensor& parameter) const {
    return parameter.tensor.CopyTo(*context, Place::Cpu());
  }

  training::Trainee Trainee() {
    if (!fixed_checksum) fixed_checksum = training::ChecksumOf(fixed);
    return {training::Describe(options.optimizer), *fixed_checksum, weights->WithStates()};
  }

  const TrainerOptions options;
  collective::Group alone;
  collective::Group& group;
  DeviceContextManager contexts;
  const DeviceContext* context = nullptr;
  training::Progress progress;
  GraphBuilder builder;  // with the first parameters
  std::vector<std::string> trained;
  std::vector<NamedTensor> fixed;
  std::optional<uint64_t> fixed_checksum;
  std::optional<training::ParameterSet> weights;
  std::optional<training::BatchRunner> runner;
  std::optional<training::Accumulator> accumulator;
  std::optional<training::GradientExchange> exchange;
};

namespace {

GraphBuilder ForInference(GraphBuilder builder, const std::vector<std::string>& names) {
  std::vector<NamedVar> outputs;
  outputs.reserve(names.size());
  for (const std::string& name : names)
    outputs.push_back({name, training::FindOutput(builder, name)});
  if (!outputs.empty()) builder.SetOutputs(outputs);
  Graph graph = builder.PrunedGraph();
  training::SetInferenceModes(graph);
  return GraphBuilder(std::move(graph));
}

}  // namespace

Trainer::Trainer(const std::string& path, const TrainerOptions& options)
    : state_(std::make_unique<State>([&] { return GraphBuilder(ReadModel(path, options.limits)); },
                                     options)) {}

Trainer::Trainer(const GraphBuilder& graph, const TrainerOptions& options)
    : state_(std::make_unique<State>([&] { return graph; }, options)) {}

Trainer::Trainer(Trainer&&) noexcept = default;
Trainer& Trainer::operator=(Trainer&&) noexcept = default;
Trainer::~Trainer() = default;

const std::vector<TensorInfo>& Trainer::inputs() const { return state_->runner->inputs(); }

const std::vector<std::string>& Trainer::trained() const { return state_->trained; }

int64_t Trainer::steps() const { return state_->progress.steps; }

double Trainer::learning_rate() const { return state_->progress.learning_rate; }

void Trainer::set_learning_rate(double learning_rate) {
  state_->CheckLearningRate(learning_rate);
  state_->progress.learning_rate = learning_rate;
}

double Trainer::Step(const TensorMap& batch, Profiler* profiler) {
  return Step(std::span(&batch, 1), profiler);
}

double Trainer::Step(std::span<const TensorMap> batches, Profiler* profiler) {
  const auto batch = [&](int64_t index) -> const TensorMap& { return batches[index]; };
  return Step(std::ssize(batches), batch, {}, profiler);
}

double Trainer::Step(int64_t count, FunctionRef<const TensorMap&(int64_t)> batch,
                     std::span<const std::string> names, Profiler* profiler) {
  State& state = *state_;
  const int64_t number = state.progress.steps + 1;
  const auto run = [&](int64_t index, FunctionRef<void(const Outcome&)> consume) {
    try {
      Generator generator(state.SeedOfBatch(index));
      state.runner->Run(batch(index), generator, profiler, consume);
    } catch (const Error& error) {
      const std::string which = index < std::ssize(names) ? ", " + names[index]
                                : count > 1               ? fmt::format(", batch {}", index)
                                                          : "";
      Fail(error.code(), "step {}{}: {}", number, which, error.what());
    }
  };

  // A lone batch's gradients are used where the executor left them.
  if (count == 1 && !state.exchange) {
    double loss = 0;
    run(0, [&](const Outcome& outcome) { loss = state.Update(outcome, profiler); });
    return loss;
  }

  Outcome total;
  Together(state.group, [&] {
    state.accumulator->Clear();
    for (int64_t index = 0; index < count; ++index) {
      run(index, [&](const Outcome& outcome) {
        if (outcome.weight == 0) return;
        state.weights->CheckedNorm(outcome);  // while the message can still name the batch
        state.accumulator->Add(outcome);
      });
    }
    total = state.accumulator->Finish();
  });
  try {
    if (state.exchange) total = (*state.exchange)(total.gradients, total.weight, total.loss);
    return state.Update(total, profiler);
  } catch (const Error& error) {
    Fail(error.code(), "step {}: {}", number, error.what());
  }
}

Tensor Trainer::GetParameter(const std::string& name) const {
  for (const NamedTensor& parameter : state_->weights->parameters()) {
    if (parameter.name == name) return state_->OnHost(parameter);
  }
  return state_->builder.GetParameter(name);
}

TensorMap Trainer::Parameters() const {
  TensorMap parameters;
  for (const NamedTensor& parameter : state_->weights->parameters())
    parameters.emplace(parameter.name, state_->OnHost(parameter));
  for (const Var& var : state_->builder.Parameters()) {
    if (!parameters.contains(var.name()))
      parameters.emplace(var.name(), state_->builder.GetParameter(var.name()));
  }
  return parameters;
}

GraphBuilder Trainer::Snapshot() const {
  GraphBuilder builder = state_->builder;
  for (const NamedTensor& parameter : state_->weights->parameters())
    builder.SetParameter(parameter.name, state_->OnHost(parameter));
  return builder;
}

Model Trainer::Compile(const std::vector<std::string>& outputs, const ModelOptions& options) const {
  return ForInference(Snapshot(), outputs).Compile(options);
}

void Trainer::Save(const std::string& folder, const std::vector<std::string>& outputs) const {
  if (state_->group.rank() == 0) ForInference(Snapshot(), outputs).Save(folder);
}

void Trainer::SaveCheckpoint(const std::string& path, const DataPosition& position) const {
  if (state_->group.rank() > 0) return;
  training::Progress progress = state_->progress;
  progress.position = position;
  training::WriteCheckpoint(path, *state_->context, state_->Trainee(), progress);
}

DataPosition Trainer::LoadCheckpoint(const std::string& path) {
  State& state = *state_;
  training::Trainee trainee = state.Trainee();
  training::Progress progress;
  std::vector<Tensor> values;
  Together(state.group, [&] {
    for (const NamedTensor& each : trainee.tensors)
      values.emplace_back(each.tensor.dtype(), each.tensor.shape());
    if (state.group.rank() > 0) return;
    progress = training::ReadCheckpoint(path, trainee, values);
    state.CheckLearningRate(progress.learning_rate);
  });
  state.group.Broadcast(collective::kHost, &progress, 1, /*root=*/0);
  for (Tensor& value : values) training::Broadcast(state.group, &value);

  for (size_t i = 0; i < values.size(); ++i)
    values[i].CopyTo(*state.context, state.context->place(), &trainee.tensors[i].tensor);
  state.context->Synchronize();
  state.progress = progress;
  return progress.position;
}

}  // namespace scull
