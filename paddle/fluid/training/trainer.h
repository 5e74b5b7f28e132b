// Public: trains a saved model or a GraphBuilder's. See docs/training.md.
//
//   scull::Trainer trainer("tagger", {.loss = "cost",
//                                     .optimizer = {.rule = scull::math::OptimizerRule::kAdam},
//                                     .learning_rate = 1e-3});
//   for (const scull::TensorMap& batch : batches) trainer.Step(batch);
//   trainer.Save("tuned", {"tags"});
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "paddle/fluid/inference/graph_builder.h"
#include "paddle/fluid/operators/math/optimizer.h"

namespace scull {

namespace collective {
class Group;
}

struct TrainerOptions {
  // The output, or any other variable, whose mean is minimised. Empty means the only output.
  std::string loss;
  math::OptimizerOptions optimizer;
  double learning_rate = 1e-3;
  // Scales all gradients down together, so that their L2 norm is at most this.
  std::optional<double> clip_global_norm;
  // Parameters to leave as they are, beside those that the GraphBuilder has frozen. In a pattern *
  // stands for any characters, and one that matches no parameter is an error.
  std::vector<std::string> frozen;
  // False keeps these operators as at inference: nothing is dropped, and the stored statistics are
  // used and not updated.
  bool train_dropout = true;
  bool train_batch_norm = true;
  uint64_t seed = 0;  // of dropout and the samplers

  // As in ModelOptions.
  Place device;
  int threads = 0;
  std::optional<Isa> isa;
  bool optimize = true;
  std::vector<std::string> disabled_passes;
  Limits limits;

  // For data parallelism, such as &collective::World(). It must outlive the trainer. Every rank
  // then calls the constructor, Step and LoadCheckpoint, and an error on one is thrown on all. They
  // start from rank 0's weights and seed, and only rank 0 writes files.
  collective::Group* group = nullptr;
};

// Where the caller is in its data. A checkpoint carries it, and the trainer does not interpret it.
struct DataPosition {
  int64_t epoch = 0;
  int64_t batch = 0;

  bool operator==(const DataPosition&) const = default;
};

// Everything that goes wrong is a scull::Error, and leaves the trainer as it was. That includes a
// loss or a gradient that is not finite. So does an Interruption, which ends a step only before its
// update. Call it from one thread at a time.
class Trainer {
 public:
  // `path` is what Model takes.
  Trainer(const std::string& path, const TrainerOptions& options);
  // It trains a copy, and leaves `graph` alone.
  Trainer(const GraphBuilder& graph, const TrainerOptions& options);
  Trainer(Trainer&&) noexcept;
  Trainer& operator=(Trainer&&) noexcept;
  ~Trainer();

  // What the loss needs of a batch. The model's other inputs may be there too, and are not read.
  const std::vector<TensorInfo>& inputs() const;
  // The parameters that the optimiser updates: those that are not frozen and have a gradient.
  const std::vector<std::string>& trained() const;
  // How many steps have succeeded, with those before a loaded checkpoint.
  int64_t steps() const;

  double learning_rate() const;
  void set_learning_rate(double learning_rate);

  // Updates the parameters once, and returns the mean loss from before that. The tensors are on the
  // host or the trainer's device, and are only read. On the CPU, a step allocates nothing once it
  // has seen a batch of this size. A profiler gets one event for each operator and for the update.
  double Step(const TensorMap& batch, Profiler* profiler = nullptr);
  // One step on several batches, and on those of the other ranks, as if they were one: each counts
  // by the number of terms in its mean. A rank may have none.
  double Step(std::span<const TensorMap> batches, Profiler* profiler = nullptr);
  // The same for batches that are made one at a time. Each must last until the next is asked for.
  // If `batch` throws, the step fails on all ranks. Messages call batch i by names[i], if given.
  double Step(int64_t count, FunctionRef<const TensorMap&(int64_t)> batch,
              std::span<const std::string> names = {}, Profiler* profiler = nullptr);

  // Copies, on the host, of the current value of one parameter or all, trained or not.
  Tensor GetParameter(const std::string& name) const;
  TensorMap Parameters() const;

  // The graph as it was given, with the current parameters.
  GraphBuilder Snapshot() const;
  // A model for inference with the current parameters, in memory or in Paddle's format: see
  // GraphBuilder::Save. `outputs` name outputs or any other variables, and what they do not need is
  // left out, such as the loss and its labels. None means the model's own.
  Model Compile(const std::vector<std::string>& outputs = {},
                const ModelOptions& options = {}) const;
  void Save(const std::string& folder, const std::vector<std::string>& outputs = {}) const;

  // One file with all that training changes. It replaces an earlier one atomically.
  void SaveCheckpoint(const std::string& path, const DataPosition& position = {}) const;
  // Later steps give the same bits as those of the trainer that saved it. That must have had the
  // same model, frozen parameters and optimiser. Its learning rate and seed replace this one's.
  DataPosition LoadCheckpoint(const std::string& path);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scull
