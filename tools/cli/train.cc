// scull train: steps over a folder of .npz files, alone or as one rank of a job.
#include <algorithm>
#include <filesystem>

#include "paddle/fluid/framework/io/model_reader.h"
#include "paddle/fluid/platform/integer_math.h"
#include "paddle/fluid/training/step_graph.h"
#include "paddle/fluid/training/together.h"
#include "tools/cli/command.h"
#include "tools/cli/flags.h"
#include "tools/cli/inputs.h"
#include "tools/cli/npz.h"
#include "tools/cli/train_flags.h"
#include "tools/cli/train_progress.h"
#include "tools/cli/writable.h"

DEFINE_string(data, "", "a folder of .npz files, one batch each, which are taken in name order");
DEFINE_int32(epochs, 1, "how often to go through the data, 1 or more");
DEFINE_validator(epochs, [](const char*, int32_t epochs) { return epochs > 0; });
DEFINE_int32(batches_per_step, 0, "the number of files in one step, or 0 for one on each rank");
DEFINE_validator(batches_per_step, [](const char*, int32_t batches) { return batches >= 0; });
DEFINE_string(save_outputs, "", "the variables, separated by commas, that the saved model gives");
DEFINE_string(checkpoint, "", "a file to keep the whole state of training in");
DEFINE_int32(checkpoint_every, 0, "the number of steps between checkpoints, or 0 for an epoch");
DEFINE_validator(checkpoint_every, [](const char*, int32_t steps) { return steps >= 0; });
DEFINE_string(resume, "", "a checkpoint to go on from");

namespace scull::cli {
namespace {

void CheckFlagsAgree() {
  if (FLAGS_data.empty()) throw UsageError("train needs --data=DIR, a folder of .npz files");
  if (FLAGS_checkpoint_every > 0 && FLAGS_checkpoint.empty())
    throw UsageError("--checkpoint_every needs --checkpoint=FILE");
  if (!FLAGS_save_outputs.empty() && FLAGS_save.empty())
    throw UsageError("--save_outputs needs --save=DIR");
}

void CheckDestinations(const GraphBuilder& model) {
  for (const std::string& file : {FLAGS_outputs, FLAGS_checkpoint}) {
    if (!file.empty()) CheckCanWriteFile(file);
  }
  if (!FLAGS_save.empty()) CheckCanWriteFolder(FLAGS_save);
  for (const std::string& name : SplitAtCommas(FLAGS_save_outputs))
    training::FindOutput(model, name);
}

std::vector<std::string> DataFiles() {
  std::error_code ignored;
  if (!std::filesystem::is_directory(FLAGS_data, ignored))
    Fail(ErrorCode::kFileSystem, "--data must be a folder, and {} is not", FLAGS_data);
  return NpzFilesIn(FLAGS_data);
}

// The walk through the files. Each step takes the next few of an epoch, and deals them to the
// ranks.
class Schedule {
 public:
  Schedule(std::vector<std::string> files, collective::Group& group)
      : files_(std::move(files)),
        group_(group),
        per_step_(FLAGS_batches_per_step > 0 ? FLAGS_batches_per_step : group.size()) {
    int64_t count = size();
    group.Broadcast(collective::kHost, &count, 1, /*root=*/0);
    training::Together(group, [&] {
      SCULL_ENFORCE(count == size(), "{} holds {} file(s) here, and {} on rank 0", FLAGS_data,
                    size(), count);
    });
  }

  // Past the last step's files, so that files which are added later continue its epoch.
  const DataPosition& position() const { return position_; }
  void set_position(const DataPosition& position) {
    SCULL_ENFORCE(position.epoch >= 0 && position.batch >= 0,
                  "the checkpoint has no place in the data: epoch {}, batch {}", position.epoch,
                  position.batch);
    position_ = position;
  }
  bool at_end_of_epoch() const { return position_.batch >= size(); }

  int64_t StepsLeft() const {
    if (position_.epoch >= FLAGS_epochs) return 0;
    return CeilDiv(std::max<int64_t>(size() - position_.batch, 0), per_step_) +
           (FLAGS_epochs - 1 - position_.epoch) * CeilDiv(size(), per_step_);
  }

  // This rank's files of the next step.
  std::vector<std::string> Next() {
    if (at_end_of_epoch()) position_ = {.epoch = position_.epoch + 1};
    const int64_t end = std::min(position_.batch + per_step_, size());
    std::vector<std::string> own;
    for (int64_t i = position_.batch + group_.rank(); i < end; i += group_.size())
      own.push_back(files_[i]);
    position_.batch = end;
    return own;
  }

 private:
  int64_t size() const { return std::ssize(files_); }

  const std::vector<std::string> files_;
  const collective::Group& group_;
  const int64_t per_step_;
  DataPosition position_;
};

// Returns the loss of each step.
std::vector<float> MakeSteps(Trainer& trainer, Schedule& schedule, const TrainerOptions& options) {
  collective::Group& group = *options.group;
  const int64_t total = trainer.steps() + schedule.StepsLeft();
  std::optional<TrainProgress> progress;
  if (group.rank() == 0) progress.emplace(trainer.steps(), total, FLAGS_epochs);
  std::vector<float> losses;
  while (trainer.steps() < total) {
    const std::vector<std::string> files = schedule.Next();
    TensorMap batch;
    const auto read = [&](int64_t i) -> const TensorMap& {
      return batch = FitInputs(ReadNpz(files[i], /*gradients=*/false, options.limits),
                               trainer.inputs());
    };
    const double loss = trainer.Step(std::ssize(files), read, files);
    losses.push_back(static_cast<float>(loss));
    if (progress) progress->Step(schedule.position().epoch, loss);

    const bool due = FLAGS_checkpoint_every > 0 ? trainer.steps() % FLAGS_checkpoint_every == 0
                                                : schedule.at_end_of_epoch();
    if (FLAGS_checkpoint.empty() || !(due || trainer.steps() == total)) continue;
    training::Together(group,
                       [&] { trainer.SaveCheckpoint(FLAGS_checkpoint, schedule.position()); });
  }
  return losses;
}

void WriteResults(const Trainer& trainer, const std::vector<float>& losses) {
  if (losses.empty())
    fmt::print("{} is already at the end of --epochs={}\n", FLAGS_resume, FLAGS_epochs);
  if (!FLAGS_save.empty()) trainer.Save(FLAGS_save, SplitAtCommas(FLAGS_save_outputs));
  if (FLAGS_outputs.empty()) return;
  TensorMap results = trainer.Parameters();
  results["loss"] = Tensor::Borrow(losses.data(), {std::ssize(losses)});
  WriteNpz(FLAGS_outputs, results);
}

void TrainAsRank(const std::string& path, const TrainerOptions& options) {
  collective::Group& group = *options.group;
  GraphBuilder model;
  std::vector<std::string> files;
  training::Together(group, [&] {
    model = GraphBuilder(ReadModel(path, options.limits));
    files = DataFiles();
    if (group.rank() == 0) CheckDestinations(model);
  });
  Schedule schedule(std::move(files), group);
  Trainer trainer(model, options);
  if (!FLAGS_resume.empty()) {
    schedule.set_position(trainer.LoadCheckpoint(FLAGS_resume));
    trainer.set_learning_rate(options.learning_rate);
  }
  const std::vector<float> losses = MakeSteps(trainer, schedule, options);
  if (group.rank() == 0) WriteResults(trainer, losses);
}

void Train(const std::string& path) {
  CheckFlagsAgree();
  TrainerOptions options = TrainerOptionsFromFlags();
  collective::Group& world = collective::World();
  options.group = &world;
  if (world.size() > 1 && FLAGS_device == "gpu") options.device = world.LocalGpu();
  try {
    TrainAsRank(path, options);
  } catch (const Error& error) {
    // The ranks share these errors. Rank 0 tells of them and fails the job, and might be killed
    // before it could if another failed first.
    const bool shared =
        error.code() != ErrorCode::kUnavailable && error.code() != ErrorCode::kOutOfMemory;
    if (world.rank() == 0 || !shared) throw;
  }
}

}  // namespace

Command TrainCommand() {
  return {.name = "train",
          .summary = "Train or fine-tune a model on a folder of batches",
          .operand = "MODEL",
          .flags = WithTrainerFlags({"data", "epochs", "batches_per_step", "outputs", "save",
                                     "save_outputs", "checkpoint", "checkpoint_every", "resume"}),
          .execute = Train};
}

}  // namespace scull::cli
