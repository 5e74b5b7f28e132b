// Internal: what the devices share of bert_encoder_functor.
#pragma once

#include "paddle/fluid/operators/math/bert_encoder_functor.h"
#include "paddle/fluid/operators/math/detail/optional_data.h"
#include "paddle/fluid/operators/math/detail/scaled_table.h"

namespace scull::math::detail {

// One term of the sum of embeddings.
struct Lookup {
  constexpr ScaledRow Scaled(int64_t id, int64_t width) const {
    return {static_cast<const int8_t*>(table) + id * width, scales[id]};
  }

  const int64_t* ids;
  const void* table;
  int64_t rows;
  const float* scales;  // null unless the table is int8
};

// `lookups` is on the host.
void EmbedAndNormalize(const CpuContext& context, std::span<const Lookup> lookups, double epsilon,
                       const Tensor& scale, const Tensor& bias, Tensor* out);
void EmbedAndNormalize(const GpuContext& context, std::span<const Lookup> lookups, double epsilon,
                       const Tensor& scale, const Tensor& bias, Tensor* out);

// One head of one sequence. The matrices are [length, d], but for the bias, whose data may be null.
template <typename T>
struct Head {
  Matrix<const T> q;
  Matrix<const T> k;
  Matrix<const T> v;
  Matrix<const T> bias;
  Matrix<T> out;
};

struct AttentionSizes {
  int64_t sequences;
  int64_t longest;
  int64_t heads;
  int64_t head_size;
  // The bias's strides, which are 0 where it is broadcast.
  int64_t bias_per_sequence;
  int64_t bias_per_head;
  int64_t bias_per_query;
};

template <typename T>
struct AttentionBatch {
  AttentionBatch(const AttentionSizes& all, const int64_t* ragged, const Tensor& in,
                 const Tensor* added, Tensor* result)
      : sizes(all),
        offsets(ragged),
        qkv(in.matrix<T>()),
        bias(DataOrNull<T>(added)),
        out(result->matrix<T>()) {}

  // Heads are numbered through all sequences.
  constexpr Head<T> operator[](int64_t index) const {
    const int64_t sequence = index / sizes.heads;
    const int64_t head = index % sizes.heads;
    const int64_t first = offsets != nullptr ? offsets[sequence] : sequence * sizes.longest;
    const int64_t length = offsets != nullptr ? offsets[sequence + 1] - first : sizes.longest;
    const int64_t d = sizes.head_size;
    const Matrix<const T> rows = qkv.Rows(first, length);
    return {rows.Columns(head * d, d),
            rows.Columns((sizes.heads + head) * d, d),
            rows.Columns((2 * sizes.heads + head) * d, d),
            {bias + sequence * sizes.bias_per_sequence + head * sizes.bias_per_head, length, length,
             sizes.bias_per_query},
            out.Rows(first, length).Columns(head * d, d)};
  }

  AttentionSizes sizes;
  const int64_t* offsets;  // on the device; null for padded input
  Matrix<const T> qkv;
  const T* bias;
  Matrix<T> out;
};

// `offsets` is as in AttentionBatch, and `out` is not empty.
void Attend(const CpuContext& context, const AttentionSizes& sizes, const int64_t* offsets,
            double alpha, const Tensor& qkv, const Tensor* bias, Tensor* out);
void Attend(const GpuContext& context, const AttentionSizes& sizes, const int64_t* offsets,
            double alpha, const Tensor& qkv, const Tensor* bias, Tensor* out);

}  // namespace scull::math::detail
