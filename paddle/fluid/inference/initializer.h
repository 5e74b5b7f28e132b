// Public: the first values of a parameter.
#pragma once

#include "paddle/fluid/framework/generator.h"
#include "paddle/fluid/framework/tensor.h"

namespace scull {

class Initializer {
 public:
  static Initializer Constant(double value);
  static Initializer Uniform(double low, double high);
  static Initializer Normal(double mean, double deviation);
  // Uniform within ±sqrt(6 / (fan_in + fan_out)), of a matrix or of a filter [out, in, ...].
  static Initializer Xavier();

  // A float32 or float64 tensor on the host.
  Tensor Make(DataType dtype, const Shape& shape, RandomStream stream) const;

 private:
  enum class Kind { kConstant, kUniform, kNormal, kXavier };

  Initializer(Kind kind, double offset, double scale);

  Kind kind_;
  // An element is offset + scale * draw.
  double offset_;
  double scale_;
};

}  // namespace scull
