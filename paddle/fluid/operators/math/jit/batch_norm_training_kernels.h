// Internal: the microkernels of batch_norm_training.
#pragma once

#include "paddle/fluid/operators/math/detail/batch_norm_training.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// `x` and `dy` are the whole arrays, and `dy` may be null.
template <typename T>
struct BatchNormTrainingKernels {
  using Piece = detail::ChannelPieces::Piece;

  // Of one channel's neighbouring elements.
  detail::ChannelSums (*sum_run)(Piece run, double origin, const T* x, const T* dy);
  // Of each channel, where they are last. `rows` is the piece of the first.
  void (*sum_rows)(Piece rows, const T* x, const T* dy, detail::ChannelSums* sums);

  static const BatchNormTrainingKernels& For(Isa isa);
};

}  // namespace scull::math::jit
