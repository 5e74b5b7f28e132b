// What the tests of the element-wise functors and the reductions share.
#pragma once

#include <vector>

#include "tests/harness/device.h"

namespace scull::test {

// The element of an operand that element `index` of the output reads.
inline int64_t Source(const Shape& operand, const Shape& out, int64_t index) {
  int64_t source = 0;
  for (int axis = 0; axis < operand.rank(); ++axis) {
    const int64_t step = out.Product(out.rank() - operand.rank() + axis + 1, out.rank());
    source = source * operand[axis] + index / step % operand[axis];
  }
  return source;
}

inline Array RandomBools(Random& random, const Shape& shape) {
  return {DataType::kBool, shape, random.Values(DataType::kInt32, shape, 0, 2).values};
}

static inline std::vector<DataType> NumberTypes() {
  std::vector<DataType> types = {DataType::kInt32, DataType::kInt64};
  for (const DataType dtype : kFloatAndHalfTypes) types.push_back(dtype);
  return types;
}

}  // namespace scull::test
