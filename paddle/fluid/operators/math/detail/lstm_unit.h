// Internal: each device's part of lstm_unit.
#pragma once

#include "paddle/fluid/operators/math/detail/lstm_compute.h"
#include "paddle/fluid/operators/math/lstm_unit.h"

namespace scull::math::detail {

template <typename T>
struct LstmUnit {
  LstmUnitOptions options;
  Matrix<const T> z;
  Matrix<const T> c0;
  Matrix<T> hidden;
  Matrix<T> cell;
  Matrix<T> gates;  // its data is null if it is not wanted
};

template <typename T>
void LstmUnitForward(const CpuContext& context, const LstmUnit<T>& unit);
template <typename T>
void LstmUnitForward(const GpuContext& context, const LstmUnit<T>& unit);

// Each row of the tape is a sequence. Writes d_gates and d_c0.
template <typename T>
void LstmUnitBackward(const CpuContext& context, const LstmTape<T>& tape);
template <typename T>
void LstmUnitBackward(const GpuContext& context, const LstmTape<T>& tape);

}  // namespace scull::math::detail
