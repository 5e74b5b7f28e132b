#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/rnn_cells_gpu.h"

namespace scull::math::detail {
namespace {

template <typename T>
RnnWalker<T> WalkerOf(const GpuContext& context, const Tensor& input, const RnnPass& pass,
                      Scratch& scratch) {
  const PackedLstm& weights = pass.weights->products;
  return {pass.cell,
          pass.reverse,
          static_cast<int>(weights.gates.padded_width()),
          ProjectInput(context, input.matrix<T>(), weights.input, weights.bias,
                       GateCount(pass.cell), scratch),
          CellWeight<T>::Of(weights.gates),
          pass.weights->hidden_bias.row<T>(),
          MatrixOrNone<T>(pass.h0),
          pass.hidden->matrix<T>(),
          MatrixOrNone<T>(pass.gates),
          MatrixOrNone<T>(pass.last_hidden)};
}

template <typename T>
void StepThrough(const GpuContext& context, const RnnWalker<T>& walker, Offsets offsets,
                 Scratch& scratch) {
  const DeviceSchedule schedule(offsets, walker.reverse, scratch);
  const int64_t sequences = std::ssize(offsets) - 1;
  const int64_t size = walker.hidden.columns;
  const Matrix<T> state = TakeMatrix<T>(scratch, sequences, walker.padded).Columns(0, size);
  const Matrix<T> products = TakeMatrix<T>(scratch, sequences, walker.hidden_weight.columns);
  schedule.LoadStates<T>(context, walker.h0, state);
  for (int64_t index = 0; index < schedule.step_count(); ++index) {
    const BatchStep step = schedule[index];
    walker.hidden_weight.Multiply(context, state.Rows(0, step.active),
                                  products.Rows(0, step.active));
    gpu::LaunchElementwise(context, RnnUpdate<T>, step.active * size, walker, state, products,
                           step);
  }
  schedule.StoreStates<T>(context, state, walker.last_hidden);
}

template <typename T>
void Forward(const GpuContext& context, const RecurrentInput& input,
             std::span<const RnnPass> passes) {
  Scratch scratch(context);
  const std::span<RnnWalker<T>> walkers = scratch.TakeHost<RnnWalker<T>>(std::ssize(passes));
  int64_t weights = 0;
  for (size_t i = 0; i < passes.size(); ++i) {
    walkers[i] = WalkerOf<T>(context, input.rows, passes[i], scratch);
    weights = std::max(weights, walkers[i].hidden_weight.elements());
  }

  const int64_t columns = walkers[0].hidden_weight.columns;
  const int64_t padded = walkers[0].padded;
  const WalkSize size = {padded, padded + BlockProduct<T>::SumElements(columns), weights, 2};
  if (WalkIfFaster<T>(context, RnnWalk<T>, walkers, input.lod, size, scratch)) return;
  for (const RnnWalker<T>& walker : walkers) StepThrough(context, walker, input.lod[0], scratch);
}

}  // namespace

void RnnForward(const GpuContext& context, const RecurrentInput& input,
                std::span<const RnnPass> passes) {
  VisitGpuFloat(input.rows.dtype(), [&]<typename T>() { Forward<T>(context, input, passes); });
}

template <typename T>
void RnnBackward(const GpuContext& context, Offsets offsets, const Tensor& hidden_weight,
                 const RnnTape<T>& tape) {
  Scratch scratch(context);
  const DeviceSchedule schedule(offsets, tape.reverse, scratch);
  const int64_t sequences = std::ssize(offsets) - 1;
  const Matrix<T> d_state = TakeMatrix<T>(scratch, sequences, tape.hidden.columns);
  const Matrix<T> d_b = TakeMatrix<T>(scratch, sequences, tape.d_b.columns);
  schedule.LoadStates<T>(context, tape.d_last_hidden, d_state);
  for (int64_t index = schedule.step_count() - 1; index >= 0; --index) {
    const BatchStep step = schedule[index];
    gpu::LaunchElementwise(context, RnnUpdateGrad<T>, step.active * d_state.columns, tape, d_state,
                           d_b, step);
    Matmul<T>(context, d_b.Rows(0, step.active), hidden_weight.matrix<T>(),
              d_state.Rows(0, step.active), {.accumulate = true});
  }
  schedule.StoreStates<T>(context, d_state, tape.d_h0);
}

template void RnnBackward(const GpuContext&, Offsets, const Tensor&, const RnnTape<float>&);
template void RnnBackward(const GpuContext&, Offsets, const Tensor&, const RnnTape<double>&);

}  // namespace scull::math::detail
