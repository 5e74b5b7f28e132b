#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/lstm_backward_gpu.h"
#include "paddle/fluid/operators/math/detail/lstm_forward_gpu.h"

namespace scull::math::detail {
namespace {

template <typename T>
LstmCell<T> CellOf(const GpuContext& context, const Tensor& input, const LstmPass& pass,
                   Scratch& scratch) {
  const PackedLstm& weights = *pass.weights;
  const bool projects = weights.projection.defined();
  return {pass.options,
          projects,
          weights.gates.width(),
          weights.gates.padded_width(),
          ProjectInput(context, input.matrix<T>(), weights.input, weights.bias, 4, scratch),
          PeepholesOf<T>(weights),
          CellWeight<T>::Of(weights.gates),
          CellWeight<T>::Of(weights.projection),
          MatrixOrNone<T>(pass.h0),
          MatrixOrNone<T>(pass.c0),
          pass.hidden->matrix<T>(),
          MatrixOrNone<T>(pass.cell),
          MatrixOrNone<T>(pass.gates),
          MatrixOrNone<T>(pass.last_hidden),
          MatrixOrNone<T>(pass.last_cell)};
}

template <typename T>
void StepThrough(const GpuContext& context, const LstmCell<T>& cell, Offsets offsets,
                 Scratch& scratch) {
  const DeviceSchedule schedule(offsets, cell.options.reverse, scratch);
  const int64_t sequences = std::ssize(offsets) - 1;
  const int64_t width = cell.hidden.columns;
  const Matrix<T> output = TakeMatrix<T>(scratch, sequences, cell.padded);
  const Matrix<T> state =
      cell.projects ? TakeMatrix<T>(scratch, sequences, cell.projection_weight.columns) : output;
  const LstmBatch<T> batch = {
      state.Columns(0, width), TakeMatrix<Wide<T>>(scratch, sequences, cell.size),
      output.Columns(0, cell.size), TakeMatrix<T>(scratch, sequences, 4 * cell.padded)};
  schedule.LoadStates<T>(context, cell.h0, batch.state);
  schedule.LoadStates<T>(context, cell.c0, batch.cell);
  for (int64_t index = 0; index < schedule.step_count(); ++index) {
    const BatchStep step = schedule[index];
    cell.gate_weight.Multiply(context, batch.state.Rows(0, step.active),
                              batch.gates.Rows(0, step.active));
    gpu::LaunchElementwise(context, LstmUpdate<T>, step.active * cell.size, cell, batch, step);
    if (!cell.projects) continue;
    cell.projection_weight.Multiply(context, batch.output.Rows(0, step.active),
                                    state.Rows(0, step.active));
    gpu::LaunchElementwise(context, LstmProject<T>, step.active * width, cell, batch.state, step);
  }
  schedule.StoreStates<T>(context, batch.state, cell.last_hidden);
  schedule.StoreStates<T>(context, batch.cell, cell.last_cell);
}

template <typename T>
void Forward(const GpuContext& context, const RecurrentInput& input,
             std::span<const LstmPass> passes) {
  Scratch scratch(context);
  const std::span<LstmCell<T>> cells = scratch.TakeHost<LstmCell<T>>(std::ssize(passes));
  int64_t weights = 0;
  for (size_t i = 0; i < passes.size(); ++i) {
    cells[i] = CellOf<T>(context, input.rows, passes[i], scratch);
    weights =
        std::max(weights, cells[i].gate_weight.elements() + cells[i].projection_weight.elements());
  }

  const LstmCell<T>& first = cells[0];
  const WalkSize size = {first.widest(),
                         first.widest() + BlockProduct<T>::SumElements(4 * first.widest()), weights,
                         first.projects ? 4 : 2};
  if (WalkIfFaster<T>(context, LstmWalk<T>, cells, input.lod, size, scratch)) return;
  for (const LstmCell<T>& cell : cells) StepThrough(context, cell, input.lod[0], scratch);
}

}  // namespace

void LstmForward(const GpuContext& context, const RecurrentInput& input,
                 std::span<const LstmPass> passes) {
  VisitGpuFloat(input.rows.dtype(), [&]<typename T>() { Forward<T>(context, input, passes); });
}

template <typename T>
void LstmBackward(const GpuContext& context, Offsets offsets, const LstmParameters& parameters,
                  const LstmTape<T>& tape) {
  Scratch scratch(context);
  const DeviceSchedule schedule(offsets, tape.options.reverse, scratch);
  const int64_t sequences = std::ssize(offsets) - 1;
  const int64_t size = tape.cell.columns;
  const int64_t width = tape.hidden.columns;
  const LstmBackBatch<T> batch = {
      TakeMatrix<T>(scratch, sequences, width), TakeMatrix<T>(scratch, sequences, size),
      TakeMatrix<T>(scratch, sequences, 4 * size),
      tape.projects ? TakeMatrix<T>(scratch, sequences, size) : Matrix<T>()};
  schedule.LoadStates<T>(context, tape.d_last_hidden, batch.d_state);
  schedule.LoadStates<T>(context, tape.d_last_cell, batch.d_cell);
  for (int64_t index = schedule.step_count() - 1; index >= 0; --index) {
    const BatchStep step = schedule[index];
    const Matrix<T> d_state = batch.d_state.Rows(0, step.active);
    if (tape.projects) {
      gpu::LaunchElementwise(context, LstmProjectGrad<T>, step.active * width, tape, batch, step);
      Matmul<T>(context, d_state, parameters.projection_weight.matrix<T>(),
                batch.d_output.Rows(0, step.active), {.transpose_b = true});
    }
    gpu::LaunchElementwise(context, LstmUpdateGrad<T>, step.active * size, tape, batch, step);
    Matmul<T>(context, batch.d_gates.Rows(0, step.active), parameters.weight.matrix<T>(), d_state,
              {.transpose_b = true});
  }
  schedule.StoreStates<T>(context, batch.d_state, tape.d_h0);
  schedule.StoreStates<T>(context, batch.d_cell, tape.d_c0);
}

template void LstmBackward(const GpuContext&, Offsets, const LstmParameters&,
                           const LstmTape<float>&);
template void LstmBackward(const GpuContext&, Offsets, const LstmParameters&,
                           const LstmTape<double>&);

}  // namespace scull::math::detail
