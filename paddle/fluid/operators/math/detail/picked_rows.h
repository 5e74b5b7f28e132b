// Internal: a layer of which each sample computes only a few outputs, and its gradients. The
// library is `picked_rows`.
//
//   picks   [N, S], packed: a row of the weight, or kNoRow, which leaves that position out
//   t       [N, S], packed
//   x       [N, D], and weight [K, D]; both may be strided
//   bias    K elements
//
// Nothing is checked. The tensors are all float32 or all float64. Sums are taken in an order that
// depends on the picks alone.
#pragma once

#include <limits>

#include "paddle/fluid/framework/selected_rows.h"
#include "paddle/fluid/operators/math/detail/row_groups.h"
#include "paddle/fluid/operators/math/picked_rows.h"

namespace scull::math::detail {

inline constexpr int64_t kNoRow = std::numeric_limits<int64_t>::max();

using Picks = Matrix<const int64_t>;

// Declares the arguments. `x` gives N and the type.
void CheckLayer(ArgumentCheck& check, const Tensor& x, const Tensor& weight, const Tensor* bias);
// Declares and shapes those that are asked for, but for the sparse one.
void CheckLayerGradients(ArgumentCheck& check, const Tensor& x, const Tensor& weight,
                         const Tensor* bias, const LayerGradients& gradients);

// t[i, j] += weight[k] . x[i] + bias[k], with k = picks[i, j]. Either term may be absent.
void AddPickedDots(const CpuContext& context, Picks picks, const Tensor* x, const Tensor* weight,
                   const Tensor* bias, Tensor* t);
void AddPickedDots(const GpuContext& context, Picks picks, const Tensor* x, const Tensor* weight,
                   const Tensor* bias, Tensor* t);

// dx[i] += the sum over j of t[i, j] weight[k].
void AddPickedRows(const CpuContext& context, Picks picks, const Tensor& t, const Tensor& weight,
                   Tensor* dx);
void AddPickedRows(const GpuContext& context, Picks picks, const Tensor& t, const Tensor& weight,
                   Tensor* dx);

// Over all i and j: weight[k] += t[i, j] x[i] and bias[k] += t[i, j], for those of `sums` that are
// given. The sparse weight is set rather than added to, which makes a GPU wait for the number of
// rows. sums.x is not used, and `x` is needed only for a weight.
template <typename Context>
void AddToPickedRows(const Context& context, Picks picks, const Tensor& t, const Tensor* x,
                     int64_t height, const LayerGradients& sums);

// Sets t to the layer's outputs, and to 0 where nothing is picked.
template <typename Context>
void PickedLayer(const Context& context, Picks picks, const Tensor& x, const Tensor& weight,
                 const Tensor* bias, Tensor* t);

// Sets the gradients from t's.
template <typename Context>
void PickedLayerGrad(const Context& context, Picks picks, const Tensor& x, const Tensor& weight,
                     const Tensor& dt, const LayerGradients& gradients);

// The step of AddToPickedRows: adds each group's t[i, j] x[i], or without x its t[i, j], to the row
// of `sums` that has the group's id or, if not `by_id`, its number.
void AddGroups(const CpuContext& context, const RowGroups<Occurrences>& groups, const Tensor& t,
               const Tensor* x, bool by_id, Tensor* sums);
void AddGroups(const GpuContext& context, const RowGroups<SortedIds>& groups, const Tensor& t,
               const Tensor* x, bool by_id, Tensor* sums);

}  // namespace scull::math::detail
