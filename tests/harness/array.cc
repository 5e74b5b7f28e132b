#include "tests/harness/array.h"

#include <cmath>
#include <numeric>

#include "tests/harness/encoding.h"

namespace scull::test {

Array::Array(DataType type, const Shape& dims, Lod levels)
    : dtype(type), shape(dims), values(dims.numel()), lod(std::move(levels)) {}

Array::Array(DataType type, const Shape& dims, std::vector<double> elements, Lod levels)
    : dtype(type), shape(dims), values(std::move(elements)), lod(std::move(levels)) {
  SCULL_ENFORCE(size() == shape.numel(), "{} values cannot have shape {}", size(), shape);
  for (double& value : values) value = RoundTo(dtype, value);
}

// Steele, Lea and Flood's SplitMix64.
double Random::Uniform() {
  uint64_t bits = state_ += 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return static_cast<double>((bits ^ (bits >> 31)) >> 11) * 0x1p-53;
}

int64_t Random::Integer(int64_t low, int64_t high) {
  return low + static_cast<int64_t>(Uniform() * static_cast<double>(high - low));
}

Array Random::Values(DataType dtype, const Shape& shape, double low, double high) {
  std::vector<double> values(shape.numel());
  for (double& value : values) value = low + (high - low) * Uniform();
  return {dtype, shape, std::move(values)};
}

Array Random::Ragged(DataType dtype, const std::vector<int64_t>& lengths, int64_t width, double low,
                     double high) {
  const Lod lod = LodOfLengths(lengths);
  Array array = Values(dtype, {lod.back().back(), width}, low, high);
  array.lod = lod;
  return array;
}

Lod LodOfLengths(const std::vector<int64_t>& lengths) {
  std::vector<int64_t> offsets(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), offsets.begin() + 1);
  return Lod(offsets);
}

double Dot(const Array& a, const Array& b) {
  SCULL_ENFORCE(a.size() == b.size(), "no dot product of {} and {}", a.shape, b.shape);
  return std::inner_product(a.values.begin(), a.values.end(), b.values.begin(), 0.0);
}

Array NumericGradient(Array& x, const std::function<double()>& loss) {
  constexpr double kStep = 0x1p-20;
  Array gradient(x.dtype, x.shape, x.lod);
  for (int64_t i = 0; i < x.size(); ++i) {
    const double centre = x[i];
    x[i] = centre + kStep;
    const double above = loss();
    x[i] = centre - kStep;
    gradient[i] = (above - loss()) / (2 * kStep);
    x[i] = centre;
  }
  return gradient;
}

}  // namespace scull::test
