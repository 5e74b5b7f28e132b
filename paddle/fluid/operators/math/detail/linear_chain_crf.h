// Internal: what the devices share of linear_chain_crf.
#pragma once

#include "paddle/fluid/operators/math/detail/sequence_layout.h"

namespace scull::math::detail {

inline constexpr char kBadTagMessage[] = "linear_chain_crf: label must be in [0, {}), got {}";

// The inputs as kernels see them.
template <typename T>
struct CrfArrays {
  SCULL_HOST_DEVICE bool IsTag(int64_t row) const {
    return label[row] >= 0 && label[row] < emission.columns;
  }
  // What one row adds to the score of the labels' path through the rows [first, last).
  SCULL_HOST_DEVICE double LabelScore(int64_t row, int64_t first, int64_t last) const {
    const int64_t tag = label[row];
    const double into = transition[row == first ? 0 : 2 + label[row - 1]][tag];
    return into + emission[row][tag] + (row + 1 == last ? transition[1][tag] : 0);
  }

  SequenceLayout sequences;
  Matrix<const T> emission;
  Matrix<const T> transition;
  IndexArray label;
};

struct CrfInputs {
  template <typename T>
  CrfArrays<T> Arrays(const DeviceContext& context, Scratch& scratch) const {
    return {length != nullptr ? SequenceLayout::Padded(*length, emission.dim(1))
                              : SequenceLayout::Ragged(context, lod(), scratch),
            emission.matrix<T>(), transition.matrix<T>(), IndexArray::Of(label)};
  }
  const Lod& lod() const { return label.lod().empty() ? emission.lod() : label.lod(); }

  const Tensor& emission;
  const Tensor& transition;
  const Tensor& label;
  const Tensor* length;
};

void CrfLoss(const CpuContext& context, const CrfInputs& inputs, Tensor* loss);
void CrfLoss(const GpuContext& context, const CrfInputs& inputs, Tensor* loss);

// Only dtransition may be null.
void CrfLossGrad(const CpuContext& context, const CrfInputs& inputs, const Tensor& dloss,
                 Tensor* demission, Tensor* dtransition);
void CrfLossGrad(const GpuContext& context, const CrfInputs& inputs, const Tensor& dloss,
                 Tensor* demission, Tensor* dtransition);

}  // namespace scull::math::detail
