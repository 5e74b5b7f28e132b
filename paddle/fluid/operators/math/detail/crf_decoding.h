// Internal: what the devices share of crf_decoding.
#pragma once

#include "paddle/fluid/operators/math/detail/sequence_layout.h"

namespace scull::math::detail {

// A padded `path` may be narrower than the emissions, if every length fits into it.
struct CrfDecodeCall {
  SequenceLayout Sequences(const DeviceContext& context, Scratch& scratch) const {
    return length != nullptr ? SequenceLayout::Padded(*length, emission.dim(1))
                             : SequenceLayout::Ragged(context, emission.lod(), scratch);
  }
  // Null for zeros.
  template <typename T>
  const T* TransitionRow(int64_t row) const {
    return row != kZeros ? transition.matrix<T>()[row] : nullptr;
  }

  static constexpr int64_t kZeros = -1;

  const Tensor& emission;
  const Tensor& transition;
  int64_t start_row = 0;
  int64_t end_row = 1;
  int64_t first_step_row = 2;
  const Tensor* length = nullptr;
  const Tensor* label = nullptr;
  Tensor* path = nullptr;
  Tensor* score = nullptr;
};

void CrfDecode(const CpuContext& context, const CrfDecodeCall& call);
void CrfDecode(const GpuContext& context, const CrfDecodeCall& call);

}  // namespace scull::math::detail
