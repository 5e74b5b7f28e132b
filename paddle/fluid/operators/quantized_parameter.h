// Internal: a parameter as a quantised model stores it. docs/quantization.md defines the format.
#pragma once

#include "paddle/fluid/framework/graph.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::operators {

// The operator that turns such a parameter into floats.
inline constexpr char kDequantizeType[] = "scull_dequantize";

enum class ScaleLayout {
  kColumns,  // the scales have the shape of the last dimensions
  kRows,     // one scale for each row of a matrix
  kGru,      // one for each column of both matrices in a GRU's weight: see gru_compute.h
};

// Which elements share a scale.
struct Scaling {
  bool operator==(const Scaling&) const = default;

  ScaleLayout layout;
  Shape shape;  // of the scales
};

// Whether a tensor of that shape can be scaled so.
bool Fits(const Scaling& scaling, const Shape& shape);

struct QuantizedParameter {
  Tensor values;
  Tensor scales;  // as a vector
  Scaling scaling;
};

// The attributes of the operator, in the format's current version.
Attributes DequantizeAttributes(ScaleLayout layout);

// What the operator's attributes and its inputs X and Scales hold, which are null if absent. Throws
// if the version is not known, or anything else is not as the format says.
QuantizedParameter ReadQuantized(const Attributes& attributes, const Value* values,
                                 const Value* scales);

// `floats` is float32, and `scaling` fits it.
QuantizedParameter QuantizeParameter(const CpuContext& context, const Tensor& floats,
                                     const Scaling& scaling);

// The parameter is on the context's device.
template <typename Context>
void Dequantize(const Context& context, const QuantizedParameter& parameter, Tensor* floats);

}  // namespace scull::operators
