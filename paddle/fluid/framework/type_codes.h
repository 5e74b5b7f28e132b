// Internal: the numbers by which Paddle's files and attributes name element types.
#pragma once

#include <optional>
#include <utility>

#include "paddle/fluid/framework/data_type.h"

namespace scull {

// Nothing for a type that scull lacks, such as complex64.
constexpr std::optional<DataType> TypeOfCode(int64_t code) {
  constexpr std::pair<int, DataType> kCodes[] = {
      {0, DataType::kBool},     {1, DataType::kInt16},   {2, DataType::kInt32},
      {3, DataType::kInt64},    {4, DataType::kFloat16}, {5, DataType::kFloat32},
      {6, DataType::kFloat64},  {20, DataType::kUint8},  {21, DataType::kInt8},
      {22, DataType::kBFloat16}};
  for (const auto& [known, dtype] : kCodes) {
    if (known == code) return dtype;
  }
  return std::nullopt;
}

}  // namespace scull
