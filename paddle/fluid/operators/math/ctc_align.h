// Public: from a path of connectionist temporal classification (CTC) to its label.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct CtcAlignOptions {
  int64_t blank = 0;
  bool merge_repeated = true;
  int64_t padding_value = 0;
};

// In each sequence, merges equal neighbours and then drops the blanks. Either form:
//
//                ragged                     padded; the padding is never read
//   ids          [rows, 1], one LoD level   [S, L]
//   length       null                       S values in [0, L]
//   out          [kept, 1], one LoD level   [S, L], filled up with padding_value
//   out_length   null                       optional: [S, 1]
//
// ids and length are int32 or int64; the outputs have the type of ids. Sequences may be empty, or
// become so; if nothing is kept, a ragged `out` is [0, 1]. On a GPU that form waits for the device,
// since the size of `out` depends on the data. There is no gradient.
template <typename Context>
class CtcAlignFunctor {
 public:
  explicit CtcAlignFunctor(const CtcAlignOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& ids, const Tensor* length, Tensor* out,
                  Tensor* out_length = nullptr) const;

 private:
  CtcAlignOptions options_;
};

}  // namespace scull::math
