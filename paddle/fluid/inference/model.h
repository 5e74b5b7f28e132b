// Public: runs a model that PaddlePaddle saved.
//
//   const scull::Model model("lac_seg/model");
//   const auto outputs = model.Run({{"words", ids.WithLod({{0, 5, 12}})}});
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "paddle/fluid/framework/limits.h"
#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_info.h"

namespace scull {

class Profiler;
struct Graph;

// How a GPU stores float32 weights and intermediate values. Sums are in float32 in any case.
enum class Precision { kFp32, kFp16, kBf16 };

// From "fp32", "fp16" or "bf16".
Precision ParsePrecision(std::string_view name);

struct ModelOptions {
  Place device;
  int threads = 0;         // the caller included; 0 means as many as the process may keep busy
  std::optional<Isa> isa;  // by default the best one of this CPU
  bool optimize = true;    // false runs each operator as the file lists it
  std::vector<std::string> disabled_passes;
  Limits limits;

  // Outputs to differentiate. The model then takes NAME@GRAD, the gradient that flows into each,
  // and gives NAME@GRAD for each floating-point input and parameter.
  std::vector<std::string> differentiate;
  // With this, the gradient of a table that is only looked up with is_sparse holds just the rows
  // that were read, and NAME@GRAD@rows lists them in ascending order.
  bool sparse_gradients = false;

  // Inputs and outputs keep their types. The halves need a GPU, and give no gradients.
  Precision precision = Precision::kFp32;
  // Whether a GPU replays a run as one CUDA or HIP graph once its inputs' shapes and LoD repeat.
  bool replay = true;
};

// An input or output as the model declares it. -1 is any size. This describes and does not bind.
struct TensorInfo {
  std::string name;
  DataType dtype;
  Shape shape;
  int lod_levels;
};

using TensorMap = std::map<std::string, Tensor, std::less<>>;

// Loading fuses the graph and packs the weights. Run may then be called from many threads at once.
// Everything that goes wrong is a scull::Error, after which the model is still usable.
class Model {
 public:
  // `path` is a folder, a program file, or the prefix of NAME.pdmodel and NAME.pdiparams.
  explicit Model(const std::string& path, const ModelOptions& options = {});
  // Internal.
  Model(Graph graph, const ModelOptions& options);
  Model(Model&&) noexcept;
  Model& operator=(Model&&) noexcept;
  ~Model();

  const std::vector<TensorInfo>& inputs() const;
  const std::vector<TensorInfo>& outputs() const;

  // Inputs are on the host or the model's device, and are only read. Outputs are on the host and
  // own their memory. A profiler gets one event for each operator.
  TensorMap Run(const TensorMap& inputs, Profiler* profiler = nullptr) const;

  // The same in the order of inputs() and outputs(). Once the model has seen inputs of this size,
  // it allocates the outputs' elements and nothing else.
  void Run(std::span<const Tensor> inputs, std::span<Tensor> outputs,
           Profiler* profiler = nullptr) const;

  // How many runs so far were replays of a graph.
  int64_t replays() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scull
