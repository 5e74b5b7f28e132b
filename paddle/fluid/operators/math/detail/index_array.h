// Internal: labels and lengths of either integer type, for kernels that are not bound by them.
#pragma once

#include "paddle/fluid/framework/argument_check.h"
#include "paddle/fluid/platform/gpu/host_device.h"

namespace scull::math::detail {

struct IndexArray {
  // Of an int32 or int64 tensor.
  static IndexArray Of(const Tensor& tensor) { return {tensor.raw_data(), SizeOf(tensor.dtype())}; }

  SCULL_HOST_DEVICE int64_t operator[](int64_t i) const {
    return element_size == 8 ? static_cast<const int64_t*>(data)[i]
                             : static_cast<const int32_t*>(data)[i];
  }

  const void* data;
  int64_t element_size;
};

struct WritableIndexArray {
  // Its data is null if the tensor is absent.
  static WritableIndexArray Of(Tensor* tensor) {
    if (tensor == nullptr) return {};
    return {tensor->raw_data(), SizeOf(tensor->dtype())};
  }

  SCULL_HOST_DEVICE void Set(int64_t i, int64_t value) const {
    if (element_size == 8) {
      static_cast<int64_t*>(data)[i] = value;
    } else {
      static_cast<int32_t*>(data)[i] = static_cast<int32_t>(value);
    }
  }

  void* data;
  int64_t element_size;
};

// Declares an input that is int32 or int64, unless it is absent.
inline ArgumentCheck::Argument IndexArrayInput(ArgumentCheck& check, const char* name,
                                               const Tensor* tensor) {
  return check.Input(name, tensor).Types({DataType::kInt32, DataType::kInt64});
}

}  // namespace scull::math::detail
