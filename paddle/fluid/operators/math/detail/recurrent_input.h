// Internal: the input of the walks of lstm_compute and rnn.
#pragma once

#include "paddle/fluid/framework/tensor.h"

namespace scull::math::detail {

// The sequences that a recurrent layer walks. Its outputs have their rows in the same places.
struct RecurrentInput {
  // Of all sequences together.
  int64_t steps() const { return lod[0].back(); }

  const Tensor& rows;
  const Lod& lod;  // one level
  // On the CPU only: step t of sequence s of S is row t S + s, and the LoD gives just the lengths.
  // Rows past a sequence's end are neither read nor written.
  bool time_major = false;
};

}  // namespace scull::math::detail
