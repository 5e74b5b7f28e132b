// Internal: the forward-backward algorithm on probabilities.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

template <typename T>
struct CrfWeights {
  const T* start;
  const T* end;
  const T* peak;  // the best score of a step into each tag, which is added to its emission instead
  Matrix<const T> from;  // from[i][j] = e^(step[i][j] - peak[j]), in rows of whole vectors
  Matrix<const T> into;  // its transpose
};

// A sequence has at least one step, and each matrix a row for each of them.
template <typename T>
struct LinearChainCrfKernels {
  CrfWeights<T> (*prepare)(Matrix<const T> transition, Scratch& scratch);
  // Returns the logarithm of the sum over all paths, or NaN if underflow may have spoiled it. A row
  // of alpha is the distribution of a step's tag given the steps so far, and one of `arrival` is
  // the previous one times `from`. Both may have a stride of 0.
  double (*forward)(const CrfWeights<T>& weights, Matrix<const T> emission, Matrix<T> alpha,
                    Matrix<T> arrival);
  // Writes `scale` times each tag's probability. Turns `arrival` into the flow, such that
  // alpha[t - 1][i] from[i][j] flow[t][j] is the same for a step; its first row becomes 0.
  void (*backward)(const CrfWeights<T>& weights, T scale, Matrix<const T> alpha, Matrix<T> arrival,
                   Matrix<T> marginal);

  static const LinearChainCrfKernels& For(Isa isa);
};

}  // namespace scull::math::jit
