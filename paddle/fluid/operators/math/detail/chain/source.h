// Internal: a chain's input, put together from its terms a row at a time.
#pragma once

#include "paddle/fluid/framework/argument_check.h"
#include "paddle/fluid/operators/math/detail/chain/stage.h"
#include "paddle/fluid/operators/math/jit/conv_row_kernels.h"

namespace scull::math::chain {

class Source {
 public:
  // Checks the terms, which must outlive this.
  Source(ArgumentCheck& check, std::span<const ImageTerm> terms);

  int64_t batch() const { return batch_; }
  const Extent& extent() const { return extent_; }
  // The tensor that is the whole input as it stands, if there is one.
  const Tensor* plain() const;

  void Load(const jit::ConvRowKernels& kernels, int64_t image, Range rows, const Rows& to) const;

 private:
  std::span<const ImageTerm> terms_;
  int64_t batch_ = 0;
  Extent extent_;
};

}  // namespace scull::math::chain
