// Internal.
#pragma once

#include <optional>

#include "paddle/fluid/operators/math/cast.h"

namespace scull::operators {

// An input as a tensor of another type, which is a temporary copy only if it has to be.
class CastInput {
 public:
  template <typename Context>
  CastInput(const Context& context, const Tensor& input, DataType dtype) : input_(input) {
    if (input.dtype() == dtype) return;
    copy_ = Tensor(scratch_.emplace(context).allocator());
    math::CastFunctor<Context>{dtype}(context, input, &copy_);
  }

  const Tensor& get() const { return scratch_ ? copy_ : input_; }

 private:
  const Tensor& input_;
  std::optional<Scratch> scratch_;
  Tensor copy_;
};

}  // namespace scull::operators
