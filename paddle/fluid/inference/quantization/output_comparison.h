// Internal.
#pragma once

#include "paddle/fluid/inference/quantize.h"

namespace scull {

// Adds up how one output of two models differs.
class OutputComparison {
 public:
  // Both are contiguous and on the host.
  void Add(const Tensor& original, const Tensor& changed);
  OutputChange Result(const std::string& name) const;

 private:
  void AddFloats(double original, double changed);

  DataType dtype_ = DataType::kFloat32;
  bool shapes_differ_ = false;
  int64_t elements_ = 0;
  int64_t equal_ = 0;
  double max_error_ = 0;
  double error_squares_ = 0;
  double original_squares_ = 0;
  double changed_squares_ = 0;
  double products_ = 0;
};

}  // namespace scull
