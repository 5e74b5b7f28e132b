// Internal: the GRU's backward kernels, between which come the products with the weights.
#pragma once

#include "paddle/fluid/operators/math/detail/gru_compute.h"
#include "paddle/fluid/operators/math/detail/recurrent_gpu.h"

namespace scull::math::detail {

// These have a row for each sequence, in the schedule's order.
template <typename T>
struct GruBackBatch {
  Matrix<T> d_state;  // what later steps add to the gradient of h'; becomes that of h
  Matrix<T> d_gates;
  Matrix<T> d_reset_state;
};

// Gives the gradients of u and c.
template <typename T>
__global__ void GruUpdateGrad(GruTape<T> tape, GruBackBatch<T> batch, BatchStep step) {
  const int64_t size = tape.hidden.columns;
  for (const int64_t at : gpu::GridStride(step.active * size)) {
    const int64_t slot = at / size, unit = at % size, row = step.rows[slot];
    const T h = StateBefore(step, tape.h0, tape.hidden, slot, unit);
    const T u = tape.gates[row][unit];
    const T c = tape.gates[row][2 * size + unit];
    const T d_next = tape.d_hidden[row][unit] + batch.d_state[slot][unit];
    const bool origin = tape.options.origin_mode;
    const T d_u = ActivationGrad(tape.options.gate, u, d_next * (origin ? h - c : c - h));
    const T d_c = ActivationGrad(tape.options.candidate, c, d_next * (origin ? 1 - u : u));
    tape.previous[row][unit] = h;
    tape.d_gates[row][unit] = batch.d_gates[slot][unit] = d_u;
    tape.d_gates[row][2 * size + unit] = batch.d_gates[slot][2 * size + unit] = d_c;
    batch.d_state[slot][unit] = d_next * (origin ? u : 1 - u);
  }
}

// Gives the gradient of r.
template <typename T>
__global__ void GruResetGrad(GruTape<T> tape, GruBackBatch<T> batch, BatchStep step) {
  const int64_t size = tape.hidden.columns;
  for (const int64_t at : gpu::GridStride(step.active * size)) {
    const int64_t slot = at / size, unit = at % size, row = step.rows[slot];
    const T r = tape.gates[row][size + unit];
    const T h = tape.previous[row][unit];
    const T d_product = batch.d_reset_state[slot][unit];
    tape.d_gates[row][size + unit] = batch.d_gates[slot][size + unit] =
        ActivationGrad(tape.options.gate, r, d_product * h);
    tape.reset_previous[row][unit] = r * h;
    batch.d_state[slot][unit] += d_product * r;
  }
}

}  // namespace scull::math::detail
