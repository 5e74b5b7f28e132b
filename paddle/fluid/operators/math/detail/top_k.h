// Internal: what the devices share of top_k.
#pragma once

#include "paddle/fluid/operators/math/detail/beam_search.h"
#include "paddle/fluid/operators/math/top_k.h"

namespace scull::math::detail {

// Takes the index, its row and the width.
inline constexpr char kBadColumnMessage[] =
    "top_k_grad: the index {} in row {} is outside {} columns";

template <typename Score, typename Column>
struct Ranked {
  // A total order, so the result does not depend on how the search is divided.
  SCULL_HOST_DEVICE bool Outranks(const Ranked& other) const {
    return ScoresHigher(score, other.score) ||
           (!ScoresHigher(other.score, score) && column < other.column);
  }

  Score score;
  Column column;
};

// The outputs are not empty.
void TopK(const CpuContext& context, const Tensor& x, Tensor* values, Tensor* indices);
void TopK(const GpuContext& context, const Tensor& x, Tensor* values, Tensor* indices);

// out[r, indices[r, j]] = values[r, j]. It writes nothing else.
void ScatterColumns(const CpuContext& context, const Tensor& indices, const Tensor& values,
                    Tensor* out);
void ScatterColumns(const GpuContext& context, const Tensor& indices, const Tensor& values,
                    Tensor* out);

}  // namespace scull::math::detail
