// Internal: the kernels of the cells in rnn_cells.h. recurrent_gpu.h explains the two ways.
#pragma once

#include "paddle/fluid/operators/math/detail/recurrent_gpu.h"
#include "paddle/fluid/operators/math/detail/rnn_cells.h"

namespace scull::math::detail {

// An RnnPass, and the arithmetic of one unit at one step.
template <typename T>
struct RnnWalker {
  using W = Wide<T>;

  // One for each gate; a plain cell uses the first.
  struct Sums {
    W r, u, c;
  };

  __device__ Sums Input(int64_t row, int64_t unit) const {
    if (cell != RnnCell::kGru) return {input(row, 0, unit), 0, 0};
    return {input(row, 0, unit), input(row, 1, unit), input(row, 2, unit)};
  }

  // Writes the row's outputs, and returns h'. `products` are the columns of h hidden_weight.
  template <typename Products>
  __device__ W Update(int64_t row, int unit, Sums a, const Products& products, W h) const {
    const auto b = [&](int gate) {
      const int column = gate * padded + unit;
      const W product = gpu::Widen(products[column]);
      return hidden_bias != nullptr ? product + gpu::Widen(hidden_bias[column]) : product;
    };
    const auto put = [&](W next) {
      hidden[row][unit] = gpu::Narrow<T>(next);
      return next;
    };
    if (cell != RnnCell::kGru) return put(Activate(PlainActivation(cell), a.r + b(0)));
    const W r = Activate(Activation::kSigmoid, a.r + b(0));
    const W u = Activate(Activation::kSigmoid, a.u + b(1));
    const W bc = b(2);
    const W c = Activate(Activation::kTanh, a.c + r * bc);
    if (gates.data != nullptr) {
      T* const saved = gates[row] + unit;
      const int64_t size = hidden.columns;
      saved[0] = gpu::Narrow<T>(r), saved[size] = gpu::Narrow<T>(u);
      saved[2 * size] = gpu::Narrow<T>(c), saved[3 * size] = gpu::Narrow<T>(bc);
    }
    return put(u * h + (1 - u) * c);
  }

  RnnCell cell;
  bool reverse;
  int padded;
  GateInput<T> input;
  CellWeight<T> hidden_weight;
  const T* hidden_bias;
  Matrix<const T> h0;
  Matrix<T> hidden;
  Matrix<T> gates;
  Matrix<T> last_hidden;
};

// Each block walks some of the sequences of pass blockIdx.y. Its shared memory holds h and the
// sums.
template <typename T>
__global__ void __launch_bounds__(kWalkThreads, 1)
    RnnWalk(const RnnWalker<T>* walkers, WalkBatch batch) {
  const RnnWalker<T>& walker = walkers[blockIdx.y];
  Wide<T>* const h = gpu::DynamicShared<Wide<T>>();
  BlockProduct<T> products(walker.hidden_weight, h + walker.padded);
  if (batch.staged_at > 0) products.Stage(h + batch.staged_at);

  const int unit = static_cast<int>(threadIdx.x);
  const bool has_unit = unit < walker.hidden.columns;
  for (int64_t slot = blockIdx.x; slot < batch.sequences; slot += gridDim.x) {
    const int64_t sequence = batch.order[slot];
    const int64_t first = batch.offsets[sequence];
    const int64_t length = batch.offsets[sequence + 1] - first;
    if (has_unit) h[unit] = ValueOrZero(walker.h0, sequence, unit);
    for (int64_t step = 0; step < length; ++step) {
      const int64_t row = first + (walker.reverse ? length - 1 - step : step);
      typename RnnWalker<T>::Sums a{};
      if (has_unit) a = walker.Input(row, unit);  // these loads are in flight during the product
      products.Multiply(h);
      if (has_unit) h[unit] = walker.Update(row, unit, a, products, h[unit]);
    }
    if (unit < walker.last_hidden.columns) {
      walker.last_hidden[sequence][unit] = gpu::Narrow<T>(h[unit]);
    }
  }
}

// The way of one GEMM after another. `state` and `products` have a row for each sequence, in the
// schedule's order.
template <typename T>
__global__ void RnnUpdate(RnnWalker<T> walker, Matrix<T> state, Matrix<const T> products,
                          BatchStep step) {
  for (const int64_t at : gpu::GridStride(step.active * state.columns)) {
    const int64_t slot = at / state.columns, row = step.rows[slot];
    const int unit = static_cast<int>(at % state.columns);
    T& h = state[slot][unit];
    h = gpu::Narrow<T>(
        walker.Update(row, unit, walker.Input(row, unit), products[slot], gpu::Widen(h)));
  }
}

// Gives d_a and d_b, the latter in the schedule's order too. `d_state` holds what later steps add
// to the gradient of h', and becomes that part of the gradient of h which does not pass through b.
template <typename T>
__global__ void RnnUpdateGrad(RnnTape<T> tape, Matrix<T> d_state, Matrix<T> sorted_d_b,
                              BatchStep step) {
  const int64_t size = tape.hidden.columns;
  for (const int64_t at : gpu::GridStride(step.active * size)) {
    const int64_t slot = at / size, unit = at % size, row = step.rows[slot];
    const T h = tape.previous[row][unit] = StateBefore(step, tape.h0, tape.hidden, slot, unit);
    const T d_next = d_state[slot][unit] + ValueOrZero(tape.d_hidden, row, unit);
    T* const d_a = tape.d_a[row] + unit;
    T* const d_b = tape.d_b[row] + unit;
    T* const sorted = sorted_d_b[slot] + unit;
    if (tape.cell != RnnCell::kGru) {
      d_a[0] = sorted[0] =
          ActivationGrad(PlainActivation(tape.cell), tape.hidden[row][unit], d_next);
      d_state[slot][unit] = 0;
      continue;
    }
    const T* const gates = tape.gates[row] + unit;
    const T r = gates[0], u = gates[size], c = gates[2 * size], bc = gates[3 * size];
    const T d_c = ActivationGrad(Activation::kTanh, c, d_next * (1 - u));
    d_a[0] = d_b[0] = sorted[0] = ActivationGrad(Activation::kSigmoid, r, d_c * bc);
    d_a[size] = d_b[size] = sorted[size] =
        ActivationGrad(Activation::kSigmoid, u, d_next * (h - c));
    d_a[2 * size] = d_c;
    d_b[2 * size] = sorted[2 * size] = d_c * r;
    d_state[slot][unit] = d_next * u;
  }
}

}  // namespace scull::math::detail
