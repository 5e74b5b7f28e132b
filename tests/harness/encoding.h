// Elements of any type, to and from double.
#pragma once

#include <cstddef>

#include "paddle/fluid/framework/data_type.h"

namespace scull::test {

// Floats round to nearest, integers down.
void Encode(DataType dtype, double value, std::byte* to);
double Decode(DataType dtype, const std::byte* from);
double RoundTo(DataType dtype, double value);

// The distance from 1 to the next value, and the smallest normal number. Both are 0 for integers.
double Epsilon(DataType dtype);
double SmallestNormal(DataType dtype);

}  // namespace scull::test
