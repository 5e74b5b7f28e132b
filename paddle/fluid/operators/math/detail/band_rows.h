// Internal: moves rows between a recurrent layer's tensors and a band's own memory, where each slot
// has one. An optional tensor that is absent has null data.
#pragma once

#include <algorithm>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/operators/math/detail/sequence_bands.h"

namespace scull::math::detail {

// Starts `state`, with its padding, at 0 or at each sequence's row of `initial`.
template <typename T>
void LoadInitial(const Band& band, Matrix<const T> initial, Matrix<T> state) {
  std::fill_n(state.data, band.size * state.stride, T{0});
  for (int64_t slot = 0; initial.data != nullptr && slot < band.size; ++slot) {
    std::copy_n(initial[band.slots[slot].sequence], initial.columns, state[slot]);
  }
}

// The way back, for the gradient.
template <typename T>
void StoreInitial(const Band& band, Matrix<const T> state, Matrix<T> initial) {
  for (int64_t slot = 0; initial.data != nullptr && slot < band.size; ++slot) {
    std::copy_n(state[slot], initial.columns, initial[band.slots[slot].sequence]);
  }
}

// Copies row i of `padded` to row rows[i] of `saved`, without the padding after each of its groups.
template <typename T>
void SaveRows(Matrix<const T> padded, int64_t groups, const int64_t* rows, Matrix<T> saved) {
  const int64_t size = saved.columns / groups;
  for (int64_t slot = 0; saved.data != nullptr && slot < padded.rows; ++slot) {
    for (int64_t group = 0; group < groups; ++group) {
      std::copy_n(padded[slot] + group * (padded.columns / groups), size,
                  saved[rows[slot]] + group * size);
    }
  }
}

// A state over time: where it started, and the layer's output of it.
template <typename T>
struct StateHistory {
  // What `slot` had before `step`. Null means zeros.
  const T* Before(const Band& band, int64_t slot, int64_t step) const {
    return step > 0 ? outputs[band.Row(slot, step - 1, reverse)]
                    : initial[band.slots[slot].sequence];
  }

  Matrix<const T> initial;
  Matrix<const T> outputs;
  bool reverse;
};

}  // namespace scull::math::detail
