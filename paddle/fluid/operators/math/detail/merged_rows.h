// Internal: a sparse gradient with each row once, without a wait for the device.
#pragma once

#include <algorithm>
#include <type_traits>

#include "paddle/fluid/framework/selected_rows.h"
#include "paddle/fluid/operators/math/detail/row_groups.h"
#include "paddle/fluid/operators/math/math_function.h"

namespace scull::math::detail {

// On the context's device. On a GPU, spare rows may follow, with the id `height`.
struct MergedRows {
  const int64_t* ids = nullptr;  // ascending
  Tensor value;                  // contiguous
};

// Declares a sparse gradient, and returns its value for further checks.
inline ArgumentCheck::Argument SparseGradientInput(ArgumentCheck& check, const SelectedRows& x) {
  check.Input("the gradient's rows", x.rows).Type(DataType::kInt64).Rank(1);
  return check.Input("the gradient's value", x.value, {.strided = true})
      .Float()
      .Dims({x.rows.numel(), -1});
}

template <typename Context>
MergedRows MergeRows(const Context& context, const SelectedRows& x, Scratch& scratch) {
  constexpr bool kOnCpu = std::is_same_v<Context, CpuContext>;
  constexpr const char* kMessage =
      "the gradient's row {} at position {} is outside the height of {}";
  const auto groups = GroupRows(
      context, x.rows, {.height = x.height, .message = kMessage, .allow_spare = true}, scratch);
  if constexpr (kOnCpu) {
    // A table that is looked up once has such a gradient.
    const std::span<const int64_t> order = groups.members.positions;
    if (groups.count == x.rows.numel() && x.value.contiguous() &&
        std::is_sorted(order.begin(), order.end())) {
      return {groups.ids, x.value};
    }
  }
  Tensor value(scratch.allocator());
  value.Resize(context, x.value.dtype(), {groups.count, x.value.columns()});
  if (value.numel() > 0) {
    if constexpr (!kOnCpu) SetConstantFunctor<Context>(0)(context, &value);
    SumGroups(context, groups.members, x.value, &value);
  }
  return {groups.ids, value};
}

}  // namespace scull::math::detail
