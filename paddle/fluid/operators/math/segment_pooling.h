// Public: reduces the rows that share an id.
#pragma once

#include "paddle/fluid/operators/math/sequence_pooling.h"

namespace scull::math {

struct SegmentPoolOptions {
  SequencePoolType type = SequencePoolType::kSum;
};

// out[s] = the rows x[i] with ids[i] = s, reduced column by column; 0 if there are none.
//
//   x    [T, ...], float32 or float64, and on a GPU float16 or bfloat16; a matrix may be strided
//   ids  T elements, int32 or int64, none negative or less than the one before
//   out  [the last id + 1, ...]; a matrix may be strided; must not overlap x
//
// NaN, accuracy and bits are those of SequencePoolFunctor. On a GPU this waits for the last id, and
// reports any other bad one at the next wait.
template <typename Context>
class SegmentPoolFunctor {
 public:
  explicit SegmentPoolFunctor(const SegmentPoolOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& ids, Tensor* out) const;

 private:
  SegmentPoolOptions options_;
};

// The gradient of the above, from its x, ids and out. That of a maximum or a minimum goes in full
// to every element that equals it, as in Paddle; if it is NaN, to every NaN. This never waits for a
// GPU.
template <typename Context>
class SegmentPoolGradFunctor {
 public:
  explicit SegmentPoolGradFunctor(const SegmentPoolOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& ids, const Tensor& out,
                  const Tensor& dout, Tensor* dx) const;

 private:
  SegmentPoolOptions options_;
};

}  // namespace scull::math
