// The float64 arrays that references compute on.
#pragma once

#include <functional>
#include <vector>

#include "paddle/fluid/framework/tensor.h"

namespace scull::test {

// Values in double precision, with the type, shape and LoD that they have as a tensor.
struct Array {
  Array() = default;
  // Zeros.
  Array(DataType type, const Shape& dims, Lod levels = {});
  // The elements are rounded to `type`.
  Array(DataType type, const Shape& dims, std::vector<double> elements, Lod levels = {});

  int64_t size() const { return std::ssize(values); }
  double& operator[](int64_t index) { return values.at(index); }
  double operator[](int64_t index) const { return values.at(index); }
  // Rows are the last dimension.
  double& operator()(int64_t row, int64_t column) { return (*this)[row * shape.back() + column]; }
  double operator()(int64_t row, int64_t column) const {
    return (*this)[row * shape.back() + column];
  }

  DataType dtype = DataType::kFloat64;
  Shape shape;
  std::vector<double> values;
  Lod lod;
};

// Seeded data that is the same on every platform.
class Random {
 public:
  explicit Random(uint64_t seed = 1) : state_(seed) {}

  double Uniform();                            // in [0, 1)
  int64_t Integer(int64_t low, int64_t high);  // in [low, high)
  // Uniform in [low, high), and rounded to `dtype`; for an integer type, down.
  Array Values(DataType dtype, const Shape& shape, double low = -1, double high = 1);
  // Rows of `width`, in sequences of these lengths.
  Array Ragged(DataType dtype, const std::vector<int64_t>& lengths, int64_t width, double low = -1,
               double high = 1);

 private:
  uint64_t state_;
};

Lod LodOfLengths(const std::vector<int64_t>& lengths);

// The sum of a[i] b[i]. With b the gradient that flows into a, it is the loss to differentiate.
double Dot(const Array& a, const Array& b);

// The gradient of `loss` by each element of `x`, by central differences. `loss` reads `x`, which is
// changed meanwhile. Compare with it under kGradientBound.
Array NumericGradient(Array& x, const std::function<double()>& loss);

}  // namespace scull::test
