// Public.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "paddle/fluid/platform/enforce.h"

namespace scull {

enum class DataType : uint8_t {
  kBool,
  kInt8,
  kUint8,
  kInt16,
  kInt32,
  kInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
};

int64_t SizeOf(DataType type);
// NumPy's name: "float32".
std::string_view ToString(DataType type);

constexpr bool IsFloat(DataType type) { return type >= DataType::kFloat16; }
constexpr bool IsHalf(DataType type) { return IsFloat(type) && type < DataType::kFloat32; }

// The DataType of a C++ type. Other types, such as the GPU's halves, specialise it.
template <typename T>
inline constexpr DataType kDataTypeOf = T::kDataType;
// clang-format off
template <> inline constexpr DataType kDataTypeOf<bool> = DataType::kBool;
template <> inline constexpr DataType kDataTypeOf<int8_t> = DataType::kInt8;
template <> inline constexpr DataType kDataTypeOf<uint8_t> = DataType::kUint8;
template <> inline constexpr DataType kDataTypeOf<int16_t> = DataType::kInt16;
template <> inline constexpr DataType kDataTypeOf<int32_t> = DataType::kInt32;
template <> inline constexpr DataType kDataTypeOf<int64_t> = DataType::kInt64;
template <> inline constexpr DataType kDataTypeOf<float> = DataType::kFloat32;
template <> inline constexpr DataType kDataTypeOf<double> = DataType::kFloat64;
// clang-format on

// Calls `visit.template operator()<T>()` with the one of `Types` that `type` names:
//
//   VisitType<float, double>(x.dtype(), [&]<typename T>() { Kernel(x.data<T>()); });
template <typename... Types, typename Visitor>
void VisitType(DataType type, const Visitor& visit) {
  const bool found =
      ((type == kDataTypeOf<Types> && (visit.template operator()<Types>(), true)) || ...);
  if (!found) Fail(ErrorCode::kUnsupported, "this kernel does not take {}", ToString(type));
}

template <typename Visitor>
void VisitFloat(DataType type, const Visitor& visit) {
  VisitType<float, double>(type, visit);
}

// For kernels that only move data: T is the unsigned integer of the same size as `type`.
template <typename Visitor>
void VisitBits(DataType type, const Visitor& visit) {
  switch (SizeOf(type)) {
    case 1:
      return visit.template operator()<uint8_t>();
    case 2:
      return visit.template operator()<uint16_t>();
    case 4:
      return visit.template operator()<uint32_t>();
    default:
      return visit.template operator()<uint64_t>();
  }
}

}  // namespace scull

template <>
struct fmt::formatter<scull::DataType> : scull::ToStringFormatter {};
