// Public: reduces each sequence to one row.
#pragma once

#include <cstdint>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

enum class SequencePoolType {
  kSum,
  kAverage,  // the sum over the length
  kSqrt,     // the sum over the length's square root
  kMax,
  kMin,
  kFirst,
  kLast,
};

// Whether each column's result is picked from a row that depends on the data.
constexpr bool IsExtreme(SequencePoolType type) {
  return type == SequencePoolType::kMax || type == SequencePoolType::kMin;
}

struct SequencePoolOptions {
  SequencePoolType type = SequencePoolType::kAverage;
  double pad_value = 0;  // the result for an empty sequence
};

// out[s] = the rows of sequence s, reduced column by column. Sequences are the last level of x's
// LoD.
//
//   x      [T, ...], float32 or float64, and on a GPU float16 or bfloat16; a matrix may be strided
//   out    [S, ...] with x's outer LoD levels; a matrix may be strided; must not overlap x
//   index  optional, for kMax and kMin only: int32 like out. The row of x that gave each element:
//          the first of equals, and -1 for an empty sequence
//
// NaN propagates, and the first NaN is a column's maximum and minimum. Sums are taken in pieces of
// at most 128 rows, then in pieces of those, and so on. Each of these levels adds at most 64
// epsilons of the sum of magnitudes to the error, and typically 2. Pieces are counted from the
// sequence's start, so it gives the same bits alone as in any batch.
template <typename Context>
class SequencePoolFunctor {
 public:
  explicit SequencePoolFunctor(const SequencePoolOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, Tensor* out,
                  Tensor* index = nullptr) const;

 private:
  SequencePoolOptions options_;
};

// The gradient of the above. That of an empty sequence's result goes nowhere.
//
//   x      gives only its type, shape and LoD
//   index  the forward call's, for kMax and kMin; otherwise null
//   dout   like the forward output
//   dx     like x
template <typename Context>
class SequencePoolGradFunctor {
 public:
  explicit SequencePoolGradFunctor(const SequencePoolOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor* index, const Tensor& dout,
                  Tensor* dx) const;

 private:
  SequencePoolOptions options_;
};

struct LookupPoolOptions {
  SequencePoolOptions pool;
  // The id that stands for a row of zeros, which counts as any other row. Negative means none.
  int64_t padding_idx = -1;
};

// EmbeddingFunctor and then SequencePoolFunctor, with the same results and the same errors for bad
// ids, but without writing the rows that are looked up. For a gradient, chain theirs.
//
//   table  [V, D], may be strided
//   ids    [T, ...] with a LoD, int32 or int64
//   out    [S, ..., D], and `index` as above
template <typename Context>
class LookupPoolFunctor {
 public:
  explicit LookupPoolFunctor(const LookupPoolOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& table, const Tensor& ids, Tensor* out,
                  Tensor* index = nullptr) const;
  // For an int8 table and its float32 scales [V]. `out` is float32.
  void operator()(const Context& context, const Tensor& table, const Tensor& scales,
                  const Tensor& ids, Tensor* out, Tensor* index = nullptr) const;

 private:
  LookupPoolOptions options_;
};

}  // namespace scull::math
