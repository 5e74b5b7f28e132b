// Internal: a shape, or another list of integers, that an operator takes from its inputs if it has
// them, or else from an attribute.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "paddle/fluid/framework/operator.h"
#include "paddle/fluid/operators/scalar_input.h"

namespace scull::operators {

class ShapeInput {
 public:
  // `list` is a slot of one-element tensors, and `tensor` that of one with all the numbers. An
  // attribute that names variables has become a slot too. The first that is given counts; a slot
  // that the operator lacks is "".
  ShapeInput(OpBuilder& op, const char* list, const char* tensor, const char* attribute = "shape",
             const std::vector<int64_t>& fallback = {})
      : attribute_(op.attributes().Get(attribute, fallback)) {
    for (const char* slot : {attribute, tensor, list}) {
      if (std::vector<Input> given = op.Ins(slot); !given.empty()) {
        slot_ = slot;
        tensors_ = std::move(given);
      }
    }
  }

  // The numbers as given, negative or not. Those on a GPU wait for the device.
  std::span<const int64_t> Get(const DeviceContext& context, const Frame& frame,
                               Scratch& scratch) const {
    if (tensors_.empty()) return attribute_;
    int64_t count = 0;
    for (const Input input : tensors_) count += frame[input].numel();
    const std::span<int64_t> numbers = scratch.TakeHost<int64_t>(count);
    auto next = numbers.begin();
    for (const Input input : tensors_) {
      const Tensor& given = frame[input];
      SCULL_ENFORCE(given.dtype() == DataType::kInt32 || given.dtype() == DataType::kInt64,
                    "{} must be int32 or int64, got {}", slot_, given);
      VisitType<int32_t, int64_t>(given.dtype(), [&]<typename T>() {
        const std::span<const T> values = HostValues<T>(context, given, scratch);
        next = std::copy(values.begin(), values.end(), next);
      });
    }
    return numbers;
  }

  // The same, for a list with at most one number for each axis.
  Shape Get(const DeviceContext& context, const Frame& frame) const {
    if (tensors_.empty()) return Shape(attribute_);
    Scratch scratch(context);
    return Shape(Get(context, frame, scratch));
  }

 private:
  const char* slot_ = nullptr;
  std::vector<Input> tensors_;
  std::vector<int64_t> attribute_;
};

}  // namespace scull::operators
