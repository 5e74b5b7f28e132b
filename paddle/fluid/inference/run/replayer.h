// Internal. Only GPU builds define it.
#pragma once

#include <list>
#include <optional>
#include <span>
#include <vector>

#include "paddle/fluid/framework/executor.h"
#include "paddle/fluid/platform/gpu/recording.h"

namespace scull {

// Runs an executor, and replaces all its launches by one once the inputs' forms repeat.
//
// What a run queues depends only on those forms, unless the host reads from the device or draws
// random numbers. A rehearsal shows whether it does: the second run of a form is one, and is then
// captured. Nothing else may use the executor or the context.
class Replayer {
 public:
  // How many forms it remembers. Each recording holds its inputs and outputs on the device.
  static constexpr size_t kForms = 16;

  Replayer(Executor& executor, const GpuContext& context)
      : executor_(executor), context_(context) {}

  // As Executor::Run. Returns whether it was a replay, which with a profiler it never is.
  bool Run(std::span<const Tensor> inputs, std::span<Tensor> outputs, Profiler* profiler);

 private:
  struct InputForm {
    DataType dtype;
    Shape shape;
    Lod lod;
  };

  struct Replay {
    explicit Replay(const GpuContext& context) : recording(context) {}

    std::vector<Tensor> inputs;
    std::vector<Tensor> results;
    gpu::Recording recording;
    bool used = false;
  };

  struct Form {
    std::vector<InputForm> inputs;
    int64_t runs = 0;  // that succeeded
    int64_t next_rehearsal = 0;
    std::optional<Replay> replay;
  };

  Form& Find(std::span<const Tensor> inputs);
  void Record(Form& form, std::span<const Tensor> inputs, std::span<Tensor> outputs);
  void Feed(std::span<const Tensor> inputs, Replay& replay) const;
  void Fetch(const Replay& replay, std::span<Tensor> outputs) const;

  Executor& executor_;
  const GpuContext& context_;
  std::list<Form> forms_;  // the latest first
  // The run of a new form that is rehearsed. It grows while recordings are evicted unused.
  int64_t patience_ = 2;
};

}  // namespace scull
