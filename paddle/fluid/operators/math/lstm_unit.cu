#include "paddle/fluid/operators/math/detail/lstm_backward_gpu.h"
#include "paddle/fluid/operators/math/detail/lstm_forward_gpu.h"
#include "paddle/fluid/operators/math/detail/lstm_unit.h"

namespace scull::math::detail {
namespace {

template <typename T>
__global__ void Step(LstmCell<T> cell, T forget_bias) {
  for (const int64_t at : gpu::GridStride(cell.c0.rows * cell.size)) {
    const int64_t row = at / cell.size, unit = at % cell.size;
    auto z = cell.Input(row, unit);
    z[2] += forget_bias;
    T c = cell.c0[row][unit];
    cell.Update(row, unit, z, c);
  }
}

template <typename T>
__global__ void StepGrad(LstmTape<T> tape) {
  const int64_t size = tape.cell.columns;
  for (const int64_t at : gpu::GridStride(tape.cell.rows * size)) {
    const int64_t row = at / size, unit = at % size;
    tape.d_c0[row][unit] =
        LstmCellGrad<T>(tape, row, unit, tape.c0[row][unit], tape.d_hidden[row][unit], 0, nullptr);
  }
}

}  // namespace

template <typename T>
void LstmUnitForward(const GpuContext& context, const LstmUnit<T>& unit) {
  const int64_t size = unit.cell.columns;
  const LstmCell<T> cell = {.options = unit.options.step,
                            .size = size,
                            .input = {unit.z, size},
                            .c0 = unit.c0,
                            .hidden = unit.hidden,
                            .cell = unit.cell,
                            .gates = unit.gates};
  gpu::LaunchElementwise(context, Step<T>, unit.cell.rows * size, cell,
                         static_cast<T>(unit.options.forget_bias));
}

template <typename T>
void LstmUnitBackward(const GpuContext& context, const LstmTape<T>& tape) {
  gpu::LaunchElementwise(context, StepGrad<T>, tape.cell.rows * tape.cell.columns, tape);
}

template void LstmUnitForward(const GpuContext&, const LstmUnit<float>&);
template void LstmUnitForward(const GpuContext&, const LstmUnit<double>&);
template void LstmUnitBackward(const GpuContext&, const LstmTape<float>&);
template void LstmUnitBackward(const GpuContext&, const LstmTape<double>&);

}  // namespace scull::math::detail
