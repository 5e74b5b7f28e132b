// Internal: Paddle's type codes and variable declarations, in our terms.
#pragma once

#include <optional>

#include "paddle/fluid/framework/graph.h"
#include "paddle/fluid/framework/io/framework.pb.h"

namespace scull::io {

// Nothing for a type that scull lacks, such as complex64.
std::optional<DataType> ElementType(const proto::TensorType& type);

// The reverse, which every DataType has.
int CodeOf(DataType dtype);
proto::TensorType ToTensorType(DataType dtype, const Shape& shape);

// A variable's name, kind and declared type. What no Tensor can hold is of the kind kOther.
Value DeclaredValue(const proto::Variable& variable);

// Whether the model's weights hold this variable of the first block.
bool IsStored(const proto::Variable& variable);

}  // namespace scull::io
