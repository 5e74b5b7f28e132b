// Internal: the quantised parameters of a graph that has been read from a file.
#pragma once

#include <map>

#include "paddle/fluid/operators/quantized_parameter.h"

namespace scull {

// By the value that each stands for.
using QuantizedParameters = std::map<ValueId, operators::QuantizedParameter>;

// Checks and removes each scull_dequantize. The caller must make parameters of their outputs.
QuantizedParameters TakeQuantized(Graph& graph);

Tensor FloatsOf(const operators::QuantizedParameter& parameter);

// Makes each a float32 parameter under its original name, which can have a gradient.
void ExpandQuantized(Graph& graph);

}  // namespace scull
