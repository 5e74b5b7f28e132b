// Internal.
#pragma once

#include <memory>
#include <vector>

#include "paddle/fluid/framework/tensor.h"

namespace scull {

// An immutable list of tensors, such as a decoder's steps. An array and the longer ones that are
// made from it share their storage, so appending takes constant time. It belongs to one run.
class TensorArray {
 public:
  // A write may leave at most this many entries unwritten before it.
  static constexpr int64_t kMaxGap = 4096;

  int64_t size() const { return size_; }
  // Throws unless that entry has been written.
  const Tensor& at(int64_t index) const;
  TensorArray With(int64_t index, const Tensor& entry) const;

 private:
  std::shared_ptr<std::vector<Tensor>> entries_;
  int64_t size_ = 0;
};

}  // namespace scull
