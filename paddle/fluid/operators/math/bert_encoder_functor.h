// Public: the fused layers of a BERT encoder. They are for inference, but layer_norm.h has the
// gradient of skip + layer norm.
//
// The floats of a call share one type: float32 or float64, and on a GPU float16 or bfloat16 with
// arithmetic in float32. Any size may be 0.
#pragma once

#include <span>

#include "paddle/fluid/operators/math/layer_norm.h"

namespace scull::math {

// out = layer_norm(the sum of tables[k][ids[k]] over k), as layer_norm.h describes.
//
//   ids          int64, all of one shape: [B, L] or [B, L, 1], or with a LoD [T] or [T, 1]
//   tables       [V_k, H]; as many as ids, and at least one
//   scale, bias  H elements
//   out          [B, L, H] or [T, H], with the first ids' LoD
//   table_scales optional, one for each table: float32 [V_k] if it is int8 beside float32, which
//                multiply its rows, and otherwise undefined
//
// An id outside its table is an error, which a GPU reports at the next wait.
template <typename Context>
class EmbEltwiseLayerNormFunctor {
 public:
  explicit EmbEltwiseLayerNormFunctor(double epsilon = 1e-5) : epsilon_(epsilon) {}

  void operator()(const Context& context, std::span<const Tensor* const> ids,
                  std::span<const Tensor* const> tables, const Tensor& scale, const Tensor& bias,
                  Tensor* out, std::span<const Tensor> table_scales = {}) const;

 private:
  double epsilon_;
};

// out = layer_norm(x + y) over the last dimension. It may be x or y.
template <typename Context>
class SkipLayerNormFunctor {
 public:
  explicit SkipLayerNormFunctor(double epsilon = 1e-5) : norm_({.epsilon = epsilon}) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& y, const Tensor& scale,
                  const Tensor& bias, Tensor* out) const {
    norm_(context, x, {&y, &scale, &bias}, out);
  }

 private:
  LayerNormFunctor<Context> norm_;
};

struct AttentionOptions {
  int64_t heads = 1;
  double alpha = 1;  // usually 1 / sqrt(d)
};

// out = softmax(alpha Q K^T + bias) V, for each sequence and head.
//
//   qkv   [B, L, 3 heads d], or [T, 3 heads d] with a LoD whose last level gives the sequences; a
//         row holds the Q of all heads, then K, then V; rows may be strided
//   bias  [B, heads, L, L], where any of the first three may be 1; null for none, as it must be
//         with ragged input
//   out   [B, L, heads d] or [T, heads d], with qkv's LoD; rows may be strided
//
// Scores exist only a tile at a time, so memory is linear in L. A bias of -infinity masks a
// key, and a query with no key left gives zeros. NaN propagates, also from a masked key. The error
// is a few epsilons of max |V| (1 + max |score|). A sequence has the same bits in any batch.
template <typename Context>
class MultiHeadAttentionFunctor {
 public:
  explicit MultiHeadAttentionFunctor(const AttentionOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& qkv, const Tensor* bias, Tensor* out) const;

 private:
  AttentionOptions options_;
};

}  // namespace scull::math
