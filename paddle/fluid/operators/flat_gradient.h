// Internal.
#pragma once

#include "paddle/fluid/framework/tensor.h"

namespace scull::operators {

// A gradient output that has the shape of its value, as a functor that wants another shape sees it.
class FlatGradient {
 public:
  // `gradient` is null if it is not wanted, and `value` if its input is absent.
  FlatGradient(const DeviceContext& context, Tensor* gradient, const Tensor* value,
               const Shape& flat) {
    if (gradient == nullptr) return;
    SCULL_ENFORCE(value != nullptr, "there is no gradient of an input that is missing");
    gradient->Resize(context, value->dtype(), value->shape());
    view_ = gradient->Reshape(flat);
  }

  Tensor* get() { return view_.defined() ? &view_ : nullptr; }

 private:
  Tensor view_;
};

}  // namespace scull::operators
