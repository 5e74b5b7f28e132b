// Internal: what the devices share of embedding.
#pragma once

#include "paddle/fluid/operators/math/embedding.h"

namespace scull::math::detail {

// Takes the id, its position and the table's rows.
inline constexpr char kBadIdMessage[] =
    "embedding: the id {} at position {} is outside the table of {} rows";

constexpr bool IsPadding(int64_t id, int64_t padding_idx) { return id == padding_idx && id >= 0; }

void LookUp(const CpuContext& context, int64_t padding_idx, const Tensor& table, const Tensor& ids,
            Tensor* out);
void LookUp(const GpuContext& context, int64_t padding_idx, const Tensor& table, const Tensor& ids,
            Tensor* out);

void SumById(const CpuContext& context, int64_t padding_idx, const Tensor& ids, const Tensor& dout,
             Tensor* dtable);
void SumById(const GpuContext& context, int64_t padding_idx, const Tensor& ids, const Tensor& dout,
             Tensor* dtable);

}  // namespace scull::math::detail
