// Internal: what the devices share of embedding.
#pragma once

#include <span>

#include "paddle/fluid/framework/argument_check.h"
#include "paddle/fluid/operators/math/detail/scaled_table.h"
#include "paddle/fluid/operators/math/embedding.h"

namespace scull::math::detail {

// Takes the id, its position and the table's rows.
inline constexpr char kBadIdMessage[] =
    "embedding: the id {} at position {} is outside the table of {} rows";

constexpr bool IsPadding(int64_t id, int64_t padding_idx) { return id == padding_idx && id >= 0; }

// Declares the inputs of either kind of gradient.
void CheckEmbeddingGradient(ArgumentCheck& check, const Tensor& table, const Tensor& ids,
                            const Tensor& dout);

void LookUp(const CpuContext& context, int64_t padding_idx, const Tensor& table, const Tensor& ids,
            Tensor* out);
void LookUp(const GpuContext& context, int64_t padding_idx, const Tensor& table, const Tensor& ids,
            Tensor* out);

void LookUp(const CpuContext& context, int64_t padding_idx, const ScaledTable& table,
            const Tensor& ids, Tensor* out);
void LookUp(const GpuContext& context, int64_t padding_idx, const ScaledTable& table,
            const Tensor& ids, Tensor* out);

void SumById(const CpuContext& context, int64_t padding_idx, const Tensor& ids, const Tensor& dout,
             Tensor* dtable);
void SumById(const GpuContext& context, int64_t padding_idx, const Tensor& ids, const Tensor& dout,
             Tensor* dtable);

// The steps of SumById, which row_groups shares. The types are those of numbers.h.

// Group g has the terms at positions[starts[g]] up to positions[starts[g + 1]], in rising order.
struct Occurrences {
  std::span<const int64_t> starts;
  std::span<const int64_t> positions;
};

// sums[g] = the sum of that group's rows of `terms`.
void SumGroups(const CpuContext& context, Occurrences groups, const Tensor& terms, Tensor* sums);

// On the device: the term at positions[i] is in the group keys[i], and the keys ascend.
struct SortedIds {
  int64_t* keys;
  const int64_t* positions;
};

// The keys are the ids, or `rows` for the padding id and for one that `message` is reported for.
SortedIds SortIds(const GpuContext& context, const Tensor& ids, int64_t rows, int64_t padding_idx,
                  const char* message, Scratch& scratch);
// Skips the groups that `sums` has no row for, and the rows that have no terms.
void SumGroups(const GpuContext& context, SortedIds groups, const Tensor& terms, Tensor* sums);

}  // namespace scull::math::detail
