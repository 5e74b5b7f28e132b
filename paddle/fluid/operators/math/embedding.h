// Public: table look-up and its dense gradient.
#pragma once

#include <cstdint>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct EmbeddingOptions {
  // The id that stands for a row of zeros, whatever the table holds. Negative means none.
  int64_t padding_idx = -1;
};

// out[i] = table[ids[i]], bit for bit.
//
//   table  [V, D], any type, may be strided
//   ids    any shape, int32 or int64
//   out    ids' shape and then D, may be strided; takes ids' LoD
//
// Any id outside [0, V) but the padding one is an error that gives the id, its position and V. A
// GPU reports it at the next wait. Either way `out` is then unspecified.
template <typename Context>
class EmbeddingFunctor {
 public:
  explicit EmbeddingFunctor(const EmbeddingOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& table, const Tensor& ids,
                  Tensor* out) const;
  // For an int8 table and its float32 scales [V]: out[i] = table[ids[i]] scales[ids[i]], float32.
  void operator()(const Context& context, const Tensor& table, const Tensor& scales,
                  const Tensor& ids, Tensor* out) const;

 private:
  EmbeddingOptions options_;
};

// dtable[v] = the sum of dout[i] over all i with ids[i] = v, and 0 for the padding id.
//
//   table   gives only its type and shape; float32 or float64, and on a GPU float16 or bfloat16
//   dout    like the forward output, may be strided
//   dtable  like table, may be strided
//
// Ids are checked as above. Rows are grouped by id and added in pieces, in an order that depends
// on the ids alone, so that a frequent id loses little accuracy and every run gives the same bits.
template <typename Context>
class EmbeddingGradFunctor {
 public:
  explicit EmbeddingGradFunctor(const EmbeddingOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& table, const Tensor& ids,
                  const Tensor& dout, Tensor* dtable) const;

 private:
  EmbeddingOptions options_;
};

}  // namespace scull::math
