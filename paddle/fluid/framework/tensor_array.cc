#include "paddle/fluid/framework/tensor_array.h"

#include <algorithm>

#include "paddle/fluid/platform/allocation_limit.h"

namespace scull {

const Tensor& TensorArray::at(int64_t index) const {
  SCULL_ENFORCE(index >= 0 && index < size_ && (*entries_)[index].defined(),
                "entry {} of an array of {} has not been written", index, size_);
  return (*entries_)[index];
}

TensorArray TensorArray::With(int64_t index, const Tensor& entry) const {
  SCULL_ENFORCE(index >= 0 && index <= size_ + kMaxGap, "cannot write entry {} of an array of {}",
                index, size_);
  AllocationLimit::Check(index * sizeof(Tensor));
  TensorArray result = *this;
  if (entries_ == nullptr || index < std::ssize(*entries_) || size_ < std::ssize(*entries_)) {
    result.entries_ = std::make_shared<std::vector<Tensor>>();
    if (size_ > 0) result.entries_->assign(entries_->begin(), entries_->begin() + size_);
  }
  result.size_ = std::max(size_, index + 1);
  result.entries_->resize(result.size_);
  (*result.entries_)[index] = entry;
  return result;
}

}  // namespace scull
