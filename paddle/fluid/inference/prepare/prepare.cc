#include "paddle/fluid/inference/prepare/prepare.h"

#include "paddle/fluid/inference/prepare/half_precision.h"
#include "paddle/fluid/inference/prepare/optimize.h"

namespace scull {

Precision ParsePrecision(std::string_view name) {
  if (name == "fp16") return Precision::kFp16;
  if (name == "bf16") return Precision::kBf16;
  SCULL_ENFORCE(name == "fp32", "unknown precision '{}'; the precisions are fp32, fp16 and bf16",
                name);
  return Precision::kFp32;
}

void CheckPrecision(const ModelOptions& options) {
  if (options.precision == Precision::kFp32) return;
  const char* name = options.precision == Precision::kFp16 ? "fp16" : "bf16";
  SCULL_ENFORCE(options.device.is_gpu(), "the precision {} needs a GPU, but the device is {}", name,
                options.device);
  SCULL_ENFORCE(options.differentiate.empty(),
                "the precision {} is for inference only; gradients need fp32", name);
}

std::set<std::string> Prepare(Graph& graph, const Registry& registry, const ModelOptions& options) {
  const bool halves = options.precision != Precision::kFp32;
  std::vector<std::string> disabled = options.disabled_passes;
  if (halves) disabled.emplace_back("fuse_fc_softmax");  // the two work in different types
  if (options.optimize) Optimize(graph, registry, disabled, options.device);
  if (!halves) return {};
  return UseHalves(
      graph, registry,
      options.precision == Precision::kFp16 ? DataType::kFloat16 : DataType::kBFloat16);
}

}  // namespace scull
