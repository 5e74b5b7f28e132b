#include "paddle/fluid/inference/initializer.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace scull {
namespace {

double XavierBound(const Shape& shape) {
  const int rank = shape.rank();
  const int64_t fans =
      rank < 2 ? 2 * shape.numel() : (shape[0] + shape[1]) * shape.Product(2, rank);
  return std::sqrt(6.0 / static_cast<double>(std::max<int64_t>(fans, 1)));
}

// Box and Muller's transform.
double StandardNormal(RandomBits bits) {
  return std::sqrt(-2 * std::log1p(-ToUnitInterval(bits.low))) *
         std::cos(2 * std::numbers::pi * ToUnitInterval(bits.high));
}

}  // namespace

Initializer::Initializer(Kind kind, double offset, double scale)
    : kind_(kind), offset_(offset), scale_(scale) {}

Initializer Initializer::Constant(double value) { return {Kind::kConstant, value, 0}; }

Initializer Initializer::Uniform(double low, double high) {
  SCULL_ENFORCE(low <= high && std::isfinite(high - low),
                "a uniform initializer needs finite low <= high, got {} and {}", low, high);
  return {Kind::kUniform, low, high - low};
}

Initializer Initializer::Normal(double mean, double deviation) {
  SCULL_ENFORCE(deviation >= 0 && std::isfinite(mean + deviation),
                "a normal initializer needs a finite mean and deviation >= 0, got {} and {}", mean,
                deviation);
  return {Kind::kNormal, mean, deviation};
}

Initializer Initializer::Xavier() { return {Kind::kXavier, 0, 0}; }

Tensor Initializer::Make(DataType dtype, const Shape& shape, RandomStream stream) const {
  SCULL_ENFORCE(IsFloat(dtype) && !IsHalf(dtype), "an initializer makes float32 or float64, not {}",
                dtype);
  Tensor tensor(dtype, shape);
  const Initializer rule =
      kind_ == Kind::kXavier ? Uniform(-XavierBound(shape), XavierBound(shape)) : *this;
  const auto draw = [&](int64_t i) {
    if (rule.kind_ == Kind::kConstant) return 0.0;
    return rule.kind_ == Kind::kNormal ? StandardNormal(stream[i]) : ToUnitInterval(stream[i].low);
  };
  VisitFloat(dtype, [&]<typename T>() {
    T* const elements = tensor.data<T>();
    for (int64_t i = 0, count = tensor.numel(); i < count; ++i) {
      elements[i] = static_cast<T>(rule.offset_ + rule.scale_ * draw(i));
    }
  });
  return tensor;
}

}  // namespace scull
