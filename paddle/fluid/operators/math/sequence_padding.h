// Public: from sequences of any lengths to a dense tensor with padding, and back.
//
// Here a row is everything at one index of x's dimension 0. Elements may have any type, and are
// copied bit for bit. Where a row has one dimension, rows may lie apart. An output must not overlap
// an input. There may be empty sequences, or none.
//
// Each functor is the other's gradient: use the same options, and pad with zeros.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// For S sequences that are padded to L rows.
enum class PadLayout {
  kBatchLengthWidth,  // [S, L, ...]
  kLengthBatchWidth,  // [L, S, ...]
};

struct PaddingOptions {
  PadLayout layout = PadLayout::kBatchLengthWidth;
  // L, or -1 for the longest sequence's. Unpadding takes it from its input instead. A sequence that
  // is longer is an error.
  int64_t padded_length = -1;
  // Divides each sequence, but not its padding, by its length, to within an epsilon. It needs
  // float32 or float64, or on a GPU float16 or bfloat16.
  bool norm_by_times = false;
};

// Each sequence's rows, and then its padding.
//
//   x           [T, ...] with one level of LoD
//   pad_value   x's type: one element, or a row's worth. Null means zeros.
//   padded      as the layout says, without a LoD
//   lengths     int64 [S]; optional
template <typename Context>
class PaddingFunctor {
 public:
  explicit PaddingFunctor(const PaddingOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor* pad_value, Tensor* padded,
                  Tensor* lengths = nullptr) const;

 private:
  PaddingOptions options_;
};

// The first rows of each padded sequence. The padding is never read.
//
//   padded   as the layout says
//   lod      one level of S sequences
//   x        [T, ...] with that LoD
template <typename Context>
class UnpaddingFunctor {
 public:
  explicit UnpaddingFunctor(const PaddingOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& padded, const Lod& lod, Tensor* x) const;

  // The same from `lengths`, int64 [S], which may be on the host. If it is on a GPU, this waits for
  // it, since the size of x depends on it.
  void operator()(const Context& context, const Tensor& padded, const Tensor& lengths,
                  Tensor* x) const;

 private:
  PaddingOptions options_;
};

}  // namespace scull::math
