// Internal: the GRU's forward kernels. recurrent_gpu.h explains the two ways.
#pragma once

#include "paddle/fluid/operators/math/detail/gru_compute.h"
#include "paddle/fluid/operators/math/detail/recurrent_gpu.h"

namespace scull::math::detail {

// A GruPass, and the arithmetic of one unit at one step.
template <typename T>
struct GruCell {
  using W = Wide<T>;

  // Writes the row's outputs, and returns the new state.
  __device__ W Update(int64_t row, int64_t unit, W h, W u, W r, W candidate_sum) const {
    const W c = Activate(options.candidate, candidate_sum);
    const W next = options.origin_mode ? u * h + (1 - u) * c : (1 - u) * h + u * c;
    hidden[row][unit] = gpu::Narrow<T>(next);
    if (gates.data != nullptr) {
      gates[row][unit] = gpu::Narrow<T>(u);
      gates[row][hidden.columns + unit] = gpu::Narrow<T>(r);
      gates[row][2 * hidden.columns + unit] = gpu::Narrow<T>(c);
    }
    return next;
  }

  GruOptions options;
  GateInput<T> input;
  CellWeight<T> gate_weight;
  CellWeight<T> candidate_weight;
  Matrix<const T> h0;
  Matrix<T> hidden;
  Matrix<T> gates;
};

// Each block walks some of the sequences of pass blockIdx.y. Its shared memory holds the vector
// that is being multiplied, and the sums.
template <typename T>
__global__ void __launch_bounds__(kWalkThreads, 1)
    GruWalk(const GruCell<T>* cells, WalkBatch batch) {
  const GruCell<T>& cell = cells[blockIdx.y];
  const int padded = static_cast<int>(cell.candidate_weight.columns);
  Wide<T>* const vector = gpu::DynamicShared<Wide<T>>();
  BlockProduct<T> gates(cell.gate_weight, vector + padded);
  BlockProduct<T> candidate(cell.candidate_weight, vector + padded);
  if (batch.staged_at > 0) candidate.Stage(gates.Stage(vector + batch.staged_at));

  const int unit = static_cast<int>(threadIdx.x);
  const bool has_unit = unit < cell.hidden.columns;
  for (int64_t slot = blockIdx.x; slot < batch.sequences; slot += gridDim.x) {
    const int64_t sequence = batch.order[slot];
    const int64_t first = batch.offsets[sequence];
    const int64_t length = batch.offsets[sequence + 1] - first;
    Wide<T> h = has_unit ? ValueOrZero(cell.h0, sequence, unit) : 0;
    for (int64_t step = 0; step < length; ++step) {
      const int64_t row = first + (cell.options.reverse ? length - 1 - step : step);
      Wide<T> u = 0, r = 0, c = 0;
      if (has_unit) {
        // These loads are in flight during the product.
        u = cell.input(row, 0, unit), r = cell.input(row, 1, unit), c = cell.input(row, 2, unit);
        vector[unit] = h;
      }
      gates.Multiply(vector);
      if (has_unit) {
        u = Activate(cell.options.gate, u + gates[unit]);
        r = Activate(cell.options.gate, r + gates[padded + unit]);
        vector[unit] = r * h;
      }
      candidate.Multiply(vector);
      if (has_unit) h = cell.Update(row, unit, h, u, r, c + candidate[unit]);
    }
  }
}

// The way of one GEMM after another. These have a row for each sequence, in the schedule's order.
template <typename T>
struct GruBatch {
  Matrix<T> state;
  Matrix<T> reset_state;
  Matrix<T> gates;  // the products with the state; u and r replace theirs
};

template <typename T>
__global__ void GruReset(GruCell<T> cell, GruBatch<T> batch, BatchStep step) {
  const int64_t size = batch.state.columns;
  const int64_t padded = cell.candidate_weight.columns;
  for (const int64_t at : gpu::GridStride(step.active * size)) {
    const int64_t slot = at / size, unit = at % size, row = step.rows[slot];
    T* const gates = batch.gates[slot] + unit;
    const Wide<T> u = Activate(cell.options.gate, cell.input(row, 0, unit) + gpu::Widen(gates[0]));
    const Wide<T> r =
        Activate(cell.options.gate, cell.input(row, 1, unit) + gpu::Widen(gates[padded]));
    gates[0] = gpu::Narrow<T>(u);
    gates[padded] = gpu::Narrow<T>(r);
    batch.reset_state[slot][unit] = gpu::Narrow<T>(r * gpu::Widen(batch.state[slot][unit]));
  }
}

template <typename T>
__global__ void GruUpdate(GruCell<T> cell, GruBatch<T> batch, BatchStep step) {
  const int64_t size = batch.state.columns;
  const int64_t padded = cell.candidate_weight.columns;
  for (const int64_t at : gpu::GridStride(step.active * size)) {
    const int64_t slot = at / size, unit = at % size, row = step.rows[slot];
    const T* const gates = batch.gates[slot] + unit;
    T& h = batch.state[slot][unit];
    const Wide<T> candidate_sum = cell.input(row, 2, unit) + gpu::Widen(gates[2 * padded]);
    h = gpu::Narrow<T>(cell.Update(row, unit, gpu::Widen(h), gpu::Widen(gates[0]),
                                   gpu::Widen(gates[padded]), candidate_sum));
  }
}

}  // namespace scull::math::detail
