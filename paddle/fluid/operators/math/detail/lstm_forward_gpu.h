// Internal: the LSTM's forward kernels. recurrent_gpu.h explains the two ways.
#pragma once

#include "paddle/fluid/operators/math/detail/lstm_compute.h"
#include "paddle/fluid/operators/math/detail/recurrent_gpu.h"

namespace scull::math::detail {

// An LstmPass, and the arithmetic of one unit at one step.
template <typename T>
struct LstmCell {
  using W = Wide<T>;
  using Sums = gpu::Pack<W, 4>;  // of g, i, f and o

  __device__ static W Clip(W limit, W x) {
    return limit > 0 ? gpu::Min()(gpu::Max()(x, -limit), limit) : x;
  }

  __device__ int place(int gate) const { return GatePlace(options.order, gate); }

  __device__ Sums Input(int64_t row, int64_t unit) const {
    return {{input(row, place(0), unit), input(row, place(1), unit), input(row, place(2), unit),
             input(row, place(3), unit)}};
  }

  // Turns c into c', writes the row's outputs but for a projection, and returns m.
  __device__ W Update(int64_t row, int64_t unit, Sums z, W& c) const {
    if (peepholes != nullptr) {
      z[1] += gpu::Widen(peepholes[unit]) * c;
      z[2] += gpu::Widen(peepholes[padded + unit]) * c;
    }
    z[0] = Activate(options.candidate, z[0]);
    z[1] = Activate(options.gate, z[1]);
    z[2] = Activate(options.gate, z[2]);
    c = Clip(static_cast<W>(options.cell_clip), z[0] * z[1] + z[2] * c);
    if (peepholes != nullptr) z[3] += gpu::Widen(peepholes[2 * padded + unit]) * c;
    z[3] = Activate(options.gate, z[3]);
    const W m = z[3] * Activate(options.cell, c);

    if (!projects) hidden[row][unit] = gpu::Narrow<T>(m);
    if (cell.data != nullptr) cell[row][unit] = gpu::Narrow<T>(c);
    if (gates.data != nullptr) {
      for (int gate = 0; gate < 4; ++gate) {
        gates[row][place(gate) * size + unit] = gpu::Narrow<T>(z[gate]);
      }
    }
    return m;
  }

  // Writes and returns h', from a column of m projection_weight.
  __device__ W Project(int64_t row, int64_t column, W sum) const {
    const W h = Clip(static_cast<W>(options.projection_clip), Activate(options.projection, sum));
    hidden[row][column] = gpu::Narrow<T>(h);
    return h;
  }

  // The longer of the vectors that are multiplied, h and m, with its padding.
  SCULL_HOST_DEVICE int64_t widest() const { return gpu::Max()(padded, projection_weight.columns); }

  LstmOptions options;
  bool projects;
  int64_t size;
  int64_t padded;
  GateInput<T> input;
  const T* peepholes;
  CellWeight<T> gate_weight;
  CellWeight<T> projection_weight;
  Matrix<const T> h0;
  Matrix<const T> c0;
  Matrix<T> hidden;
  Matrix<T> cell;
  Matrix<T> gates;
  Matrix<T> last_hidden;
  Matrix<T> last_cell;
};

// Each block walks some of the sequences of pass blockIdx.y. Its shared memory holds the vector
// that is being multiplied, and the sums. Left to aim at two blocks on a multiprocessor, the
// compiler would spill registers.
template <typename T>
__global__ void __launch_bounds__(kWalkThreads, 1)
    LstmWalk(const LstmCell<T>* cells, WalkBatch batch) {
  const LstmCell<T>& cell = cells[blockIdx.y];
  const int padded = static_cast<int>(cell.padded);
  Wide<T>* const vector = gpu::DynamicShared<Wide<T>>();
  BlockProduct<T> gates(cell.gate_weight, vector + cell.widest());
  BlockProduct<T> projection(cell.projection_weight, vector + cell.widest());
  if (batch.staged_at > 0) projection.Stage(gates.Stage(vector + batch.staged_at));

  const int unit = static_cast<int>(threadIdx.x);
  const bool has_unit = unit < cell.size;
  const bool has_state = unit < cell.hidden.columns;
  for (int64_t slot = blockIdx.x; slot < batch.sequences; slot += gridDim.x) {
    const int64_t sequence = batch.order[slot];
    const int64_t first = batch.offsets[sequence];
    const int64_t length = batch.offsets[sequence + 1] - first;
    Wide<T> c = has_unit ? ValueOrZero(cell.c0, sequence, unit) : 0;
    if (has_state) vector[unit] = ValueOrZero(cell.h0, sequence, unit);
    for (int64_t step = 0; step < length; ++step) {
      const int64_t row = first + (cell.options.reverse ? length - 1 - step : step);
      typename LstmCell<T>::Sums z{};
      if (has_unit) z = cell.Input(row, unit);  // these loads are in flight during the product
      gates.Multiply(vector);
      if (has_unit) {
        for (int gate = 0; gate < 4; ++gate) z[gate] += gates[cell.place(gate) * padded + unit];
        vector[unit] = cell.Update(row, unit, z, c);
      }
      if (cell.projects) {
        projection.Multiply(vector);
        if (has_state) vector[unit] = cell.Project(row, unit, projection[unit]);
      }
    }
    if (unit < cell.last_hidden.columns) {
      cell.last_hidden[sequence][unit] = gpu::Narrow<T>(vector[unit]);
    }
    if (unit < cell.last_cell.columns) cell.last_cell[sequence][unit] = gpu::Narrow<T>(c);
  }
}

// The way of one GEMM after another. These have a row for each sequence, in the schedule's order.
template <typename T>
struct LstmBatch {
  Matrix<T> state;
  Matrix<Wide<T>> cell;
  Matrix<T> output;  // m; without a projection it is `state`
  Matrix<T> gates;   // the products with the state
};

template <typename T>
__global__ void LstmUpdate(LstmCell<T> cell, LstmBatch<T> batch, BatchStep step) {
  for (const int64_t at : gpu::GridStride(step.active * cell.size)) {
    const int64_t slot = at / cell.size, unit = at % cell.size, row = step.rows[slot];
    auto z = cell.Input(row, unit);
    for (int gate = 0; gate < 4; ++gate) {
      z[gate] += gpu::Widen(batch.gates[slot][cell.place(gate) * cell.padded + unit]);
    }
    batch.output[slot][unit] = gpu::Narrow<T>(cell.Update(row, unit, z, batch.cell[slot][unit]));
  }
}

// Turns m projection_weight into h', in place.
template <typename T>
__global__ void LstmProject(LstmCell<T> cell, Matrix<T> state, BatchStep step) {
  for (const int64_t at : gpu::GridStride(step.active * state.columns)) {
    const int64_t slot = at / state.columns, column = at % state.columns;
    T& h = state[slot][column];
    h = gpu::Narrow<T>(cell.Project(step.rows[slot], column, gpu::Widen(h)));
  }
}

}  // namespace scull::math::detail
