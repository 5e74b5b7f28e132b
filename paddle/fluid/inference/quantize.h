// Public: stores a model's weights in int8. See docs/quantization.md.
//
//   const scull::QuantizeReport report = scull::Quantize("lac_seg/model", "lac_int8/model");
//   const scull::Model model("lac_int8/model");
#pragma once

#include <string>
#include <vector>

#include "paddle/fluid/inference/model.h"

namespace scull {

struct QuantizeSample {
  TensorMap inputs;
  std::string name;  // for messages; optional
};

struct QuantizeOptions {
  std::vector<std::string> exclude;  // parameters that stay float32
  // Both models run on these, to report how far the outputs move. They do not affect the weights.
  std::vector<QuantizeSample> samples;
  ModelOptions model;  // how they run
};

struct QuantizedInfo {
  std::string name;
  Shape shape;
  int64_t bytes_before;
  int64_t bytes_after;  // with the scales
};

// One output of both models, over all samples. Where the two shapes differ, as a decoder's may, no
// element is equal, the errors are infinite and the cosine is 0.
struct OutputChange {
  std::string name;
  DataType dtype;
  double equal_share = 1;
  // For float32 and float64 only:
  double max_error = 0;       // of any element
  double relative_error = 0;  // the L2 norm of the errors over that of the original
  double cosine = 1;          // of the angle between the two
};

struct QuantizeReport {
  std::vector<QuantizedInfo> parameters;
  int64_t bytes_before = 0;  // of the model's files
  int64_t bytes_after = 0;
  std::vector<OutputChange> outputs;  // none without samples
};

// Reads `path` as Model does, and writes the quantised model into `folder`, whole or not at all.
//
// Throws scull::Error, and has then written nothing, if `folder` holds the source at any depth, the
// model is quantised already or has nothing to quantise, a weight is not finite, or a sample fails.
QuantizeReport Quantize(const std::string& path, const std::string& folder,
                        const QuantizeOptions& options = {});

}  // namespace scull
