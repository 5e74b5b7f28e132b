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
          weights.gates.matrix<T>(),
          projects ? weights.projection.matrix<T>() : Matrix<const T>(),
          MatrixOrNone<T>(pass.h0),
          MatrixOrNone<T>(pass.c0),
          pass.hidden->matrix<T>(),
          MatrixOrNone<T>(pass.cell),
          MatrixOrNone<T>(pass.gates)};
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
  const LstmBatch<T> batch = {state.Columns(0, width), TakeMatrix<T>(scratch, sequences, cell.size),
                              output.Columns(0, cell.size),
                              TakeMatrix<T>(scratch, sequences, 4 * cell.padded)};
  gpu::LaunchElementwise(context, LstmStart<T>, sequences * width, cell.h0, schedule.order(),
                         batch.state);
  gpu::LaunchElementwise(context, LstmStart<T>, sequences * cell.size, cell.c0, schedule.order(),
                         batch.cell);
  for (int64_t index = 0; index < schedule.step_count(); ++index) {
    const BatchStep step = schedule[index];
    Matmul<T>(context, batch.state.Rows(0, step.active), cell.gate_weight,
              batch.gates.Rows(0, step.active));
    gpu::LaunchElementwise(context, LstmUpdate<T>, step.active * cell.size, cell, batch, step);
    if (!cell.projects) continue;
    Matmul<T>(context, batch.output.Rows(0, step.active), cell.projection_weight,
              state.Rows(0, step.active));
    gpu::LaunchElementwise(context, LstmProject<T>, step.active * width, cell, batch.state, step);
  }
}

template <typename T>
void Forward(const GpuContext& context, const Tensor& input, const LstmPass& pass) {
  Scratch scratch(context);
  const LstmCell<T> cell = CellOf<T>(context, input, pass, scratch);
  const Offsets offsets = input.lod()[0];
  const std::span<const int64_t> order = SortByLength(offsets, scratch);
  const int64_t longest = offsets[order[0] + 1] - offsets[order[0]];
  constexpr int64_t kBytes = sizeof(T);
  const int64_t weights = cell.gate_weight.rows * cell.gate_weight.columns +
                          cell.projection_weight.rows * cell.projection_weight.columns;
  if (!BlocksShouldWalk(context, cell.widest(), weights * kBytes, input.dim(0), longest,
                        cell.projects ? 4 : 2)) {
    return StepThrough(context, cell, offsets, scratch);
  }
  const int64_t working = cell.widest() + BlockProduct<T>::SumElements(4 * cell.widest());
  const bool staged = (working + weights) * kBytes <= context.max_shared_bytes();
  const int64_t blocks = std::min<int64_t>(std::ssize(order), 2 * context.multiprocessors());
  gpu::Launch(context, LstmWalk<T>, blocks, kWalkThreads,
              (staged ? working + weights : working) * kBytes, cell,
              input.lod().OnDevice(0, context, scratch), scratch.Upload(order), std::ssize(order),
              staged ? working : 0);
}

}  // namespace

void LstmForward(const GpuContext& context, const Tensor& input, const LstmPass& pass) {
  if (input.dim(0) == 0) return;
  VisitFloat(input.dtype(), [&]<typename T>() { Forward<T>(context, input, pass); });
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
  for (int64_t index = schedule.step_count() - 1; index >= 0; --index) {
    const BatchStep step = schedule[index];
    const int64_t continued = schedule[index + 1].active;
    const Matrix<T> d_state = batch.d_state.Rows(0, step.active);
    if (tape.projects) {
      gpu::LaunchElementwise(context, LstmProjectGrad<T>, step.active * width, tape, batch, step,
                             continued);
      Matmul<T>(context, d_state, parameters.projection_weight.matrix<T>(),
                batch.d_output.Rows(0, step.active), {.transpose_b = true});
    }
    gpu::LaunchElementwise(context, LstmUpdateGrad<T>, step.active * size, tape, batch, step,
                           continued);
    Matmul<T>(context, batch.d_gates.Rows(0, step.active), parameters.weight.matrix<T>(), d_state,
              {.transpose_b = true});
  }
  // A gradient that is not wanted has no elements, and launches nothing.
  gpu::LaunchElementwise(context, ScatterInitialGrad<T>, tape.d_h0.rows * width, batch.d_state,
                         schedule[0], tape.d_h0);
  gpu::LaunchElementwise(context, ScatterInitialGrad<T>, tape.d_c0.rows * size, batch.d_cell,
                         schedule[0], tape.d_c0);
}

template void LstmBackward(const GpuContext&, Offsets, const LstmParameters&,
                           const LstmTape<float>&);
template void LstmBackward(const GpuContext&, Offsets, const LstmParameters&,
                           const LstmTape<double>&);

}  // namespace scull::math::detail
