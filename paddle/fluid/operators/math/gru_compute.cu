#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/gru_backward_gpu.h"
#include "paddle/fluid/operators/math/detail/gru_forward_gpu.h"

namespace scull::math::detail {
namespace {

template <typename T>
GruCell<T> CellOf(const GpuContext& context, const Tensor& input, const GruPass& pass,
                  Scratch& scratch) {
  const PackedGru& weights = *pass.weights;
  return {pass.options,
          ProjectInput(context, input.matrix<T>(), weights.input, weights.bias, 3, scratch),
          CellWeight<T>::Of(weights.gates),
          CellWeight<T>::Of(weights.candidate),
          MatrixOrNone<T>(pass.h0),
          pass.hidden->matrix<T>(),
          MatrixOrNone<T>(pass.gates)};
}

template <typename T>
void StepThrough(const GpuContext& context, const GruCell<T>& cell, Offsets offsets,
                 Scratch& scratch) {
  const DeviceSchedule schedule(offsets, cell.options.reverse, scratch);
  const int64_t sequences = std::ssize(offsets) - 1;
  const int64_t size = cell.hidden.columns;
  const int64_t padded = cell.candidate_weight.columns;
  const GruBatch<T> batch = {TakeMatrix<T>(scratch, sequences, padded).Columns(0, size),
                             TakeMatrix<T>(scratch, sequences, padded).Columns(0, size),
                             TakeMatrix<T>(scratch, sequences, 3 * padded)};
  schedule.LoadStates<T>(context, cell.h0, batch.state);
  for (int64_t index = 0; index < schedule.step_count(); ++index) {
    const BatchStep step = schedule[index];
    const Matrix<T> gates = batch.gates.Rows(0, step.active);
    cell.gate_weight.Multiply(context, batch.state.Rows(0, step.active),
                              gates.Columns(0, 2 * padded));
    gpu::LaunchElementwise(context, GruReset<T>, step.active * size, cell, batch, step);
    cell.candidate_weight.Multiply(context, batch.reset_state.Rows(0, step.active),
                                   gates.Columns(2 * padded, padded));
    gpu::LaunchElementwise(context, GruUpdate<T>, step.active * size, cell, batch, step);
  }
}

template <typename T>
void Forward(const GpuContext& context, const Tensor& input, std::span<const GruPass> passes) {
  Scratch scratch(context);
  const std::span<GruCell<T>> cells = scratch.TakeHost<GruCell<T>>(std::ssize(passes));
  int64_t padded = 0, weights = 0;
  for (size_t i = 0; i < passes.size(); ++i) {
    cells[i] = CellOf<T>(context, input, passes[i], scratch);
    padded = std::max(padded, cells[i].candidate_weight.columns);
    weights =
        std::max(weights, cells[i].gate_weight.elements() + cells[i].candidate_weight.elements());
  }

  const WalkSize size = {padded, padded + BlockProduct<T>::SumElements(2 * padded), weights, 4};
  if (WalkIfFaster<T>(context, GruWalk<T>, cells, input.lod(), size, scratch)) return;
  for (const GruCell<T>& cell : cells) StepThrough(context, cell, input.lod()[0], scratch);
}

}  // namespace

void GruForward(const GpuContext& context, const Tensor& input, std::span<const GruPass> passes) {
  if (input.dim(0) == 0) return;
  VisitGpuFloat(input.dtype(), [&]<typename T>() { Forward<T>(context, input, passes); });
}

template <typename T>
void GruBackward(const GpuContext& context, Offsets offsets, const Tensor& gate_weight,
                 const Tensor& candidate_weight, const GruTape<T>& tape) {
  Scratch scratch(context);
  const DeviceSchedule schedule(offsets, tape.options.reverse, scratch);
  const int64_t sequences = std::ssize(offsets) - 1;
  const int64_t size = tape.hidden.columns;
  const GruBackBatch<T> batch = {TakeMatrix<T>(scratch, sequences, size),
                                 TakeMatrix<T>(scratch, sequences, 3 * size),
                                 TakeMatrix<T>(scratch, sequences, size)};
  schedule.LoadStates<T>(context, {}, batch.d_state);
  for (int64_t index = schedule.step_count() - 1; index >= 0; --index) {
    const BatchStep step = schedule[index];
    const Matrix<T> d_gates = batch.d_gates.Rows(0, step.active);
    gpu::LaunchElementwise(context, GruUpdateGrad<T>, step.active * size, tape, batch, step);
    Matmul<T>(context, d_gates.Columns(2 * size, size), candidate_weight.matrix<T>(),
              batch.d_reset_state.Rows(0, step.active), {.transpose_b = true});
    gpu::LaunchElementwise(context, GruResetGrad<T>, step.active * size, tape, batch, step);
    Matmul<T>(context, d_gates.Columns(0, 2 * size), gate_weight.matrix<T>(),
              batch.d_state.Rows(0, step.active), {.transpose_b = true, .accumulate = true});
  }
  schedule.StoreStates<T>(context, batch.d_state, tape.d_h0);
}

template void GruBackward(const GpuContext&, Offsets, const Tensor&, const Tensor&,
                          const GruTape<float>&);
template void GruBackward(const GpuContext&, Offsets, const Tensor&, const Tensor&,
                          const GruTape<double>&);

}  // namespace scull::math::detail
