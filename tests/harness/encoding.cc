#include "tests/harness/encoding.h"

#include <cmath>
#include <cstring>

namespace scull::test {
namespace {

struct Format {
  int mantissa_bits;
  int bias;
};

Format FormatOf(DataType dtype) {
  if (dtype == DataType::kFloat16) return {10, 15};
  if (dtype == DataType::kBFloat16) return {7, 127};
  return dtype == DataType::kFloat32 ? Format{23, 127} : Format{52, 1023};
}

uint16_t EncodeHalf(Format format, double value) {
  const int infinity = (2 * format.bias + 1) << format.mantissa_bits;
  if (std::isnan(value)) return 0x7FFF;
  const int exponent = std::max(std::ilogb(std::fmin(std::abs(value), 1e300)), 1 - format.bias);
  // The implicit one, and any carry from rounding, spill into the exponent's field.
  const double bits = std::nearbyint(std::ldexp(std::abs(value), format.mantissa_bits - exponent)) +
                      std::ldexp(exponent + format.bias - 1, format.mantissa_bits);
  return (std::signbit(value) ? 0x8000 : 0) | static_cast<int>(std::fmin(bits, infinity));
}

double DecodeHalf(Format format, uint16_t bits) {
  const int one = 1 << format.mantissa_bits;
  const int field = (bits & 0x7FFF) / one;
  const int mantissa = bits % one;
  double magnitude =
      std::ldexp(field > 0 ? one + mantissa : 2 * mantissa, field - format.bias) / one;
  if (field == 2 * format.bias + 1) magnitude = mantissa == 0 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

template <typename Visitor>
void VisitPlain(DataType dtype, const Visitor& visit) {
  VisitType<int8_t, uint8_t, int16_t, int32_t, int64_t, float, double>(
      dtype == DataType::kBool ? DataType::kUint8 : dtype, visit);
}

}  // namespace

void Encode(DataType dtype, double value, std::byte* to) {
  const auto store = [&](auto element) { std::memcpy(to, &element, sizeof(element)); };
  if (IsHalf(dtype)) return store(EncodeHalf(FormatOf(dtype), value));
  if (!IsFloat(dtype)) value = std::floor(value);
  if (dtype == DataType::kBool) return store(value != 0);
  VisitPlain(dtype, [&]<typename T>() { store(static_cast<T>(value)); });
}

double Decode(DataType dtype, const std::byte* from) {
  const auto load = [&](auto element) {
    return std::memcpy(&element, from, sizeof(element)), element;
  };
  if (IsHalf(dtype)) return DecodeHalf(FormatOf(dtype), load(uint16_t{}));
  double value = 0;
  VisitPlain(dtype, [&]<typename T>() { value = static_cast<double>(load(T{})); });
  return value;
}

double RoundTo(DataType dtype, double value) {
  std::byte element[8];
  Encode(dtype, value, element);
  return Decode(dtype, element);
}

double Epsilon(DataType dtype) {
  return IsFloat(dtype) ? std::ldexp(1, -FormatOf(dtype).mantissa_bits) : 0;
}

double SmallestNormal(DataType dtype) {
  return IsFloat(dtype) ? std::ldexp(1, 1 - FormatOf(dtype).bias) : 0;
}

}  // namespace scull::test
