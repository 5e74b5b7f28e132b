// Internal: the microkernels of crf_decoding.
#pragma once

#include <cstdint>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// Every row is padded with -infinity to a whole number of vectors.
template <typename T>
struct CrfTransitions {
  const T* start;
  const T* end;
  Matrix<const T> from;  // from[i][j] scores the step from tag i to tag j
  Matrix<const T> into;  // its transpose
};

template <typename T>
struct CrfDecodingKernels {
  int64_t (*lanes)();
  // One sequence of at least one step. `trellis` has room for a padded row for each step.
  // Returns the path's score.
  using Decode = T(const CrfTransitions<T>& transitions, Matrix<const T> emission, T* trellis,
                   int64_t* path);
  Decode* decode;

  static const CrfDecodingKernels& For(Isa isa);
};

}  // namespace scull::math::jit
