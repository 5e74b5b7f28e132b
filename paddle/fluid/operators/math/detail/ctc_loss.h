// Internal. A label of M classes has 2 M + 1 states: the odd ones are its classes, the even ones
// blanks. At each step a path stays, advances, or skips a blank between different classes. All
// paths start in state 0, and one step after the last they meet in the final blank.
//
// The forward pass keeps the share that each of the three moves has in a state's paths. The
// backward pass then only hands each state's probability back along those shares.
#pragma once

#include <limits>

#include "paddle/fluid/operators/math/ctc_loss.h"
#include "paddle/fluid/operators/math/detail/optional_data.h"
#include "paddle/fluid/operators/math/detail/sequence_layout.h"

namespace scull::math::detail {

inline constexpr char kBadCtcLabelMessage[] =
    "ctc_loss: label must be in [0, {}) and not the blank, got {}";

// A call as kernels see it.
template <typename T>
struct CtcArrays {
  SCULL_HOST_DEVICE int64_t Label(int64_t i, int64_t m) const { return label[labels.Row(i, m)]; }
  SCULL_HOST_DEVICE bool IsClass(int64_t value) const {
    return value >= 0 && value < logits.columns && value != blank;
  }
  SCULL_HOST_DEVICE int64_t ClassOf(int64_t i, int64_t state) const {
    return state % 2 == 1 ? Label(i, state / 2) : blank;
  }
  SCULL_HOST_DEVICE bool MaySkipInto(int64_t i, int64_t state) const {
    return state >= 2 && ClassOf(i, state) != ClassOf(i, state - 2);
  }
  // What the gradient of a sequence is multiplied by.
  SCULL_HOST_DEVICE T Scale(int64_t i) const {
    return norm_by_times != 0 ? dloss[i] / static_cast<T>(sequences.Length(i)) : dloss[i];
  }

  int64_t blank;
  int64_t norm_by_times;
  double loss_if_too_long;
  SequenceLayout sequences;
  SequenceLayout labels;
  Matrix<const T> logits;
  IndexArray label;
  const T* dloss;
  Matrix<T> out;
};

// The loss, or if there is a `dloss` the gradient.
struct CtcCall {
  bool padded() const { return in.logits_length != nullptr; }

  template <typename T>
  CtcArrays<T> Arrays(const DeviceContext& context, Scratch& scratch) const {
    return {options.blank,
            options.norm_by_times,
            options.zero_if_too_long ? 0 : std::numeric_limits<double>::infinity(),
            padded() ? SequenceLayout::Padded(*in.logits_length, in.logits.dim(0), true)
                     : SequenceLayout::Ragged(context, in.logits.lod(), scratch),
            padded() ? SequenceLayout::Padded(*in.label_length, in.label.dim(1))
                     : SequenceLayout::Ragged(context, in.label.lod(), scratch),
            in.logits.matrix<T>(),
            IndexArray::Of(in.label),
            DataOrNull<T>(dloss),
            out->matrix<T>()};
  }

  const CtcOptions& options;
  const CtcInputs& in;
  const Tensor* dloss;
  Tensor* out;
};

void CtcLoss(const CpuContext& context, const CtcCall& call);
void CtcLoss(const GpuContext& context, const CtcCall& call);

}  // namespace scull::math::detail
