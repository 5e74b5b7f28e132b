// Internal: moves rows between a recurrent layer's tensors and a band's own memory, where each slot
// has one. An optional tensor that is absent has null data.
#pragma once

#include <algorithm>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/operators/math/detail/sequence_bands.h"

namespace scull::math::detail {

// Starts `state`, with its padding, at 0 or at each sequence's row of `initial`.
template <typename T>
void LoadStates(const Band& band, Matrix<const T> initial, Matrix<T> state) {
  std::fill_n(state.data, band.size * state.stride, T{0});
  for (int64_t slot = 0; initial.data != nullptr && slot < band.size; ++slot) {
    std::copy_n(initial[band.slots[slot].sequence], initial.columns, state[slot]);
  }
}

// The way back, for a last state or the gradient of an initial one.
template <typename T>
void StoreStates(const Band& band, Matrix<const T> state, Matrix<T> out) {
  for (int64_t slot = 0; out.data != nullptr && slot < band.size; ++slot) {
    std::copy_n(state[slot], out.columns, out[band.slots[slot].sequence]);
  }
}

// Copies row i of `padded` to row rows[i] of `saved`, without the padding after each of its groups.
template <typename T>
void SaveRows(Matrix<const T> padded, int64_t groups, const int64_t* rows, Matrix<T> saved) {
  if (saved.data == nullptr) return;
  const int64_t size = saved.columns / groups;
  const int64_t padded_size = padded.columns / groups;
  for (int64_t slot = 0; slot < padded.rows; ++slot) {
    for (int64_t group = 0; group < groups; ++group) {
      std::copy_n(padded[slot] + group * padded_size, size, saved[rows[slot]] + group * size);
    }
  }
}

// A step's rows lie a sequence apart, where the processor cannot foresee them.
template <typename... Matrices>
void PrefetchRow(int64_t row, const Matrices&... matrices) {
  const auto prefetch = [row](const auto& matrix) {
    constexpr int64_t kLine = 64 / sizeof(*matrix.data);
    for (int64_t i = 0; i < matrix.columns; i += kLine) __builtin_prefetch(matrix[row] + i, 0, 2);
  };
  (prefetch(matrices), ...);
}

// A state over time: where it started, and the layer's output of it.
template <typename T>
struct StateHistory {
  // What `slot` had before `step`. Null means zeros.
  const T* Before(const Band& band, int64_t slot, int64_t step) const {
    return step > 0 ? outputs[band.Row(slot, step - 1, reverse)]
                    : initial[band.slots[slot].sequence];
  }

  // Copies that to the step's row of `previous`, if it is wanted.
  void Recall(const Band& band, int64_t slot, int64_t step, Matrix<T> previous) const {
    if (previous.data == nullptr) return;
    T* const row = previous[band.Row(slot, step, reverse)];
    if (const T* state = Before(band, slot, step)) {
      std::copy_n(state, previous.columns, row);
    } else {
      std::fill_n(row, previous.columns, T{0});
    }
  }

  Matrix<const T> initial;
  Matrix<const T> outputs;
  bool reverse;
};

}  // namespace scull::math::detail
