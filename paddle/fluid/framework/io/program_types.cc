#include "paddle/fluid/framework/io/program_types.h"

#include <algorithm>

#include "paddle/fluid/framework/type_codes.h"

namespace scull::io {
namespace {

using Container = proto::VariableType;

void Declare(ValueKind kind, const proto::TensorType& type, int lod_levels, Value& value) {
  const std::optional<DataType> dtype = ElementType(type);
  if (!dtype || type.dims_size() > Shape::kMaxRank) return;
  value.kind = kind;
  value.dtype = *dtype;
  value.shape = Shape(std::span(type.dims().data(), type.dims().size()));
  value.lod_levels = std::clamp(lod_levels, 0, Lod::kMaxLevels);
}

}  // namespace

std::optional<DataType> ElementType(const proto::TensorType& type) {
  return TypeOfCode(type.element());
}

int CodeOf(DataType dtype) {
  int code = 0;
  while (TypeOfCode(code) != dtype) ++code;
  return code;
}

proto::TensorType ToTensorType(DataType dtype, const Shape& shape) {
  proto::TensorType type;
  type.set_element(CodeOf(dtype));
  for (const int64_t dim : shape) type.add_dims(dim);
  return type;
}

Value DeclaredValue(const proto::Variable& variable) {
  Value value{.name = variable.name(), .kind = ValueKind::kOther};
  const proto::VariableType& type = variable.type();
  if (type.container() == Container::LOD_TENSOR) {
    Declare(ValueKind::kTensor, type.lod_tensor().tensor(), type.lod_tensor().lod_levels(), value);
  } else if (type.container() == Container::SELECTED_ROWS) {
    Declare(ValueKind::kSelectedRows, type.selected_rows(), 0, value);
  } else if (type.container() == Container::LOD_TENSOR_ARRAY) {
    Declare(ValueKind::kTensorArray, type.tensor_array().tensor(), type.tensor_array().lod_levels(),
            value);
  }
  return value;
}

bool IsStored(const proto::Variable& variable) {
  const int container = variable.type().container();
  return variable.persistable() && container != Container::FEED_MINIBATCH &&
         container != Container::FETCH_LIST && container != Container::RAW;
}

}  // namespace scull::io
