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

// What a slot's state was before the step, from where it started and the layer's output of it.
template <typename T>
__device__ T StateBefore(const BatchStep& step, Matrix<const T> initial, Matrix<const T> outputs,
                         int64_t slot, int64_t unit) {
  if (step.previous_rows != nullptr) return outputs[step.previous_rows[slot]][unit];
  return initial.data != nullptr ? initial[step.order[slot]][unit] : T{0};
}

// Records h, and returns the whole gradient of h'. The first `continued` sequences have a later
// step.
template <typename T>
__device__ T LstmHiddenGrad(const LstmTape<T>& tape, const LstmBackBatch<T>& batch,
                            const BatchStep& step, int64_t continued, int64_t slot, int64_t unit) {
  const int64_t row = step.rows[slot];
  if (tape.previous.data != nullptr) {
    tape.previous[row][unit] = StateBefore(step, tape.h0, tape.hidden, slot, unit);
  }
  const T later = slot < continued ? batch.d_state[slot][unit] : T{0};
  return tape.d_hidden.data != nullptr ? later + tape.d_hidden[row][unit] : later;
}

// Leaves the gradient of m projection_weight in d_state.
template <typename T>
__global__ void LstmProjectGrad(LstmTape<T> tape, LstmBackBatch<T> batch, BatchStep step,
                                int64_t continued) {
  const int64_t width = tape.hidden.columns;
  const T limit = static_cast<T>(tape.options.projection_clip);
  for (const int64_t at : gpu::GridStride(step.active * width)) {
    const int64_t slot = at / width, column = at % width, row = step.rows[slot];
    const T h = tape.hidden[row][column];
    const T d_h = LstmHiddenGrad(tape, batch, step, continued, slot, column);
    const T d_sum = ActivationGrad(tape.options.projection, h, ClipGrad(limit, h, d_h));
    batch.d_state[slot][column] = d_sum;
    if (tape.d_projection.data != nullptr) tape.d_projection[row][column] = d_sum;
  }
}

// Gives the gradients of the gates and of c.
template <typename T>
__global__ void LstmUpdateGrad(LstmTape<T> tape, LstmBackBatch<T> batch, BatchStep step,
                               int64_t continued) {
  const LstmOptions& options = tape.options;
  const int64_t size = tape.cell.columns;
  for (const int64_t at : gpu::GridStride(step.active * size)) {
    const int64_t slot = at / size, unit = at % size, row = step.rows[slot];
    const T* const gates = tape.gates[row] + unit;
    const T g = gates[0], i = gates[size], f = gates[2 * size], o = gates[3 * size];
    const T c = StateBefore(step, tape.c0, tape.cell, slot, unit);
    const T next = tape.cell[row][unit];
    const T activated = Activate(options.cell, next);
    const T d_m = tape.projects ? batch.d_output[slot][unit]
                                : LstmHiddenGrad(tape, batch, step, continued, slot, unit);
    const T d_o = ActivationGrad(options.gate, o, d_m * activated);

    T d_next = ActivationGrad(options.cell, activated, d_m * o);
    if (slot < continued) d_next += batch.d_cell[slot][unit];
    if (tape.d_cell.data != nullptr) d_next += tape.d_cell[row][unit];
    if (tape.peepholes != nullptr) d_next += tape.peepholes[2 * size + unit] * d_o;
    d_next = ClipGrad(static_cast<T>(options.cell_clip), next, d_next);

    const T d_i = ActivationGrad(options.gate, i, d_next * g);
    const T d_f = ActivationGrad(options.gate, f, d_next * c);
    const T d_gates[] = {ActivationGrad(options.candidate, g, d_next * i), d_i, d_f, d_o};
    for (int gate = 0; gate < 4; ++gate) {
      tape.d_gates[row][gate * size + unit] = batch.d_gates[slot][gate * size + unit] =
          d_gates[gate];
    }
    T d_c = d_next * f;
    if (tape.peepholes != nullptr) {
      d_c += tape.peepholes[unit] * d_i + tape.peepholes[size + unit] * d_f;
    }
    batch.d_cell[slot][unit] = d_c;
    if (tape.d_peepholes.data != nullptr) {
      tape.d_peepholes[row][unit] = d_i * c;
      tape.d_peepholes[row][size + unit] = d_f * c;
      tape.d_peepholes[row][2 * size + unit] = d_o * next;
    }
    if (tape.output.data != nullptr) tape.output[row][unit] = o * activated;
  }
}

}  // namespace scull::math::detail
