// Attributes and tensors that are nearly right, or at the edges of their types.
#pragma once

#include "paddle/fluid/framework/attributes.h"
#include "paddle/fluid/framework/tensor.h"
#include "tests/fuzz/choices.h"

namespace scull::test::fuzz {

// Mostly of the same type as `attribute`.
Attribute OddAttribute(Attribute attribute, Choices& choices);

Shape OddShape(const Shape& shape, Choices& choices);

// With another shape, type, LoD or element. It is a valid tensor, as a reader would give.
Tensor OddTensor(const Tensor& tensor, Choices& choices);

}  // namespace scull::test::fuzz
