// Internal: embedding tables in int8, with a scale for each row.
#pragma once

#include "paddle/fluid/framework/argument_check.h"

namespace scull::math::detail {

// It stands for values x scale, or without values for zeros.
struct ScaledRow {
  const int8_t* values;
  float scale;
};

struct ScaledTable {
  ScaledTable(const Tensor& table, const Tensor& row_scales)
      : rows(table.dim(0)), values(table.matrix<int8_t>()), scales(row_scales.data<float>()) {}

  constexpr ScaledRow operator[](int64_t row) const { return {values[row], scales[row]}; }

  int64_t rows;
  Matrix<const int8_t> values;
  const float* scales;
};

inline void CheckScaledTable(ArgumentCheck& check, const Tensor& table, const Tensor& scales) {
  check.Input("table", table, {.strided = true}).Type(DataType::kInt8).Rank(2);
  check.Input("scales", scales).Type(DataType::kFloat32).Dims({table.dim(0)});
}

}  // namespace scull::math::detail
