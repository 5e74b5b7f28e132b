// Internal: a shape that an operator takes from its inputs if it has them, or else an attribute.
#pragma once

#include <vector>

#include "paddle/fluid/framework/operator.h"
#include "paddle/fluid/operators/scalar_input.h"

namespace scull::operators {

class ShapeInput {
 public:
  // `list` is a slot of one-element tensors, and `tensor` that of one with all the sizes.
  ShapeInput(OpBuilder& op, const char* list, const char* tensor)
      : list_slot_(list),
        tensor_slot_(tensor),
        list_(op.Ins(list)),
        tensor_(op.OptionalIn(tensor)),
        attribute_(op.attributes().Get<std::vector<int64_t>>("shape", {})) {}

  // The sizes as given, negative or not. Those from a GPU wait for the device.
  Shape Get(const DeviceContext& context, const Frame& frame) const {
    Shape shape;
    for (const Input size : list_) {
      shape =
          shape.Append({ScalarInput<int64_t, int32_t, int64_t>(context, list_slot_, frame[size])});
    }
    if (!list_.empty()) return shape;
    const Tensor* const sizes = frame[tensor_];
    if (sizes == nullptr) return attribute_;
    ArgumentCheck(context, "shape")
        .Input(tensor_slot_, sizes)
        .Types({DataType::kInt32, DataType::kInt64});
    Scratch scratch(context);
    VisitType<int32_t, int64_t>(sizes->dtype(), [&]<typename T>() {
      for (const T size : HostValues<T>(context, *sizes, scratch)) shape = shape.Append({size});
    });
    return shape;
  }

 private:
  const char* list_slot_;
  const char* tensor_slot_;
  std::vector<Input> list_;
  OptionalInput tensor_;
  Shape attribute_;
};

}  // namespace scull::operators
