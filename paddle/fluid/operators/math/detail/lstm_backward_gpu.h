// Internal: the LSTM's backward kernels, between which come the products with the weights.
#pragma once

#include "paddle/fluid/operators/math/detail/lstm_compute.h"
#include "paddle/fluid/operators/math/detail/recurrent_gpu.h"

namespace scull::math::detail {

// These have a row for each sequence, in the schedule's order.
template <typename T>
struct LstmBackBatch {
  Matrix<T> d_state;  // what later steps add to the gradient of h'; becomes that of h
  Matrix<T> d_cell;   // the same for c' and c
  Matrix<T> d_gates;
  Matrix<T> d_output;  // of m, with a projection
};

template <typename T>
__device__ T ClipGrad(T limit, T y, T dy) {
  return limit > 0 && gpu::Abs(y) >= limit ? T{0} : dy;
}

// Records h, and returns the whole gradient of h'.
template <typename T>
__device__ T LstmHiddenGrad(const LstmTape<T>& tape, const LstmBackBatch<T>& batch,
                            const BatchStep& step, int64_t slot, int64_t unit) {
  const int64_t row = step.rows[slot];
  if (tape.previous.data != nullptr) {
    tape.previous[row][unit] = StateBefore(step, tape.h0, tape.hidden, slot, unit);
  }
  return batch.d_state[slot][unit] + ValueOrZero(tape.d_hidden, row, unit);
}

// Leaves the gradient of m projection_weight in d_state.
template <typename T>
__global__ void LstmProjectGrad(LstmTape<T> tape, LstmBackBatch<T> batch, BatchStep step) {
  const int64_t width = tape.hidden.columns;
  const T limit = static_cast<T>(tape.options.projection_clip);
  for (const int64_t at : gpu::GridStride(step.active * width)) {
    const int64_t slot = at / width, column = at % width, row = step.rows[slot];
    const T h = tape.hidden[row][column];
    const T d_h = LstmHiddenGrad(tape, batch, step, slot, column);
    const T d_sum = ActivationGrad(tape.options.projection, h, ClipGrad(limit, h, d_h));
    batch.d_state[slot][column] = d_sum;
    if (tape.d_projection.data != nullptr) tape.d_projection[row][column] = d_sum;
  }
}

// One unit at one step. Writes the tape's row, and the gates' gradients to `copy` too unless that
// is null. `d_later` is what later steps add to the gradient of c'. Returns that of c.
template <typename T>
__device__ T LstmCellGrad(const LstmTape<T>& tape, int64_t row, int64_t unit, T c, T d_m, T d_later,
                          T* copy) {
  const LstmOptions& options = tape.options;
  const int64_t size = tape.cell.columns;
  const GateColumns at(options.order, size);
  const T* const gates = tape.gates[row] + unit;
  const T g = gates[at.g], i = gates[at.i], f = gates[at.f], o = gates[at.o];
  const T next = tape.cell[row][unit];
  const T activated = Activate(options.cell, next);
  const T d_o = ActivationGrad(options.gate, o, d_m * activated);

  T d_next = ActivationGrad(options.cell, activated, d_m * o) + d_later +
             ValueOrZero(tape.d_cell, row, unit);
  if (tape.peepholes != nullptr) d_next += tape.peepholes[2 * size + unit] * d_o;
  d_next = ClipGrad(static_cast<T>(options.cell_clip), next, d_next);

  const T d_i = ActivationGrad(options.gate, i, d_next * g);
  const T d_f = ActivationGrad(options.gate, f, d_next * c);
  const T d_gates[] = {ActivationGrad(options.candidate, g, d_next * i), d_i, d_f, d_o};
#pragma unroll
  for (int gate = 0; gate < 4; ++gate) {
    const int64_t column = GatePlace(options.order, gate) * size + unit;
    tape.d_gates[row][column] = d_gates[gate];
    if (copy != nullptr) copy[column] = d_gates[gate];
  }
  if (tape.d_peepholes.data != nullptr) {
    tape.d_peepholes[row][unit] = d_i * c;
    tape.d_peepholes[row][size + unit] = d_f * c;
    tape.d_peepholes[row][2 * size + unit] = d_o * next;
  }
  if (tape.output.data != nullptr) tape.output[row][unit] = o * activated;
  if (tape.peepholes == nullptr) return d_next * f;
  return d_next * f + (tape.peepholes[unit] * d_i + tape.peepholes[size + unit] * d_f);
}

// Gives the gradients of the gates and of c.
template <typename T>
__global__ void LstmUpdateGrad(LstmTape<T> tape, LstmBackBatch<T> batch, BatchStep step) {
  const int64_t size = tape.cell.columns;
  for (const int64_t at : gpu::GridStride(step.active * size)) {
    const int64_t slot = at / size, unit = at % size;
    const T c = StateBefore(step, tape.c0, tape.cell, slot, unit);
    const T d_m =
        tape.projects ? batch.d_output[slot][unit] : LstmHiddenGrad(tape, batch, step, slot, unit);
    T& d_c = batch.d_cell[slot][unit];
    d_c = LstmCellGrad(tape, step.rows[slot], unit, c, d_m, d_c, batch.d_gates[slot]);
  }
}

}  // namespace scull::math::detail
