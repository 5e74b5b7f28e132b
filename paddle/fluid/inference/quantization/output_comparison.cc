#include "paddle/fluid/inference/quantization/output_comparison.h"

#include <algorithm>
#include <cmath>

namespace scull {

void OutputComparison::Add(const Tensor& original, const Tensor& changed) {
  dtype_ = original.dtype();
  elements_ += std::max(original.numel(), changed.numel());
  if (original.shape() != changed.shape() || original.dtype() != changed.dtype()) {
    shapes_differ_ = true;
  } else if (IsFloat(dtype_) && !IsHalf(dtype_)) {
    VisitFloat(dtype_, [&]<typename T>() {
      const T* next = changed.data<T>();
      for (const T element : original.values<T>()) AddFloats(element, *next++);
    });
  } else {
    const int64_t size = SizeOf(dtype_);
    for (int64_t at = 0; at < original.bytes(); at += size) {
      const std::byte* const element = original.raw_data() + at;
      equal_ += std::equal(element, element + size, changed.raw_data() + at) ? 1 : 0;
    }
  }
}

void OutputComparison::AddFloats(double original, double changed) {
  if (original == changed || (std::isnan(original) && std::isnan(changed))) {
    ++equal_;
    if (!std::isfinite(original)) return;  // such as a masked score, which has not moved
  }
  const double error = std::abs(changed - original);
  if (std::isnan(error) || error > max_error_) max_error_ = error;
  error_squares_ += error * error;
  original_squares_ += original * original;
  changed_squares_ += changed * changed;
  products_ += original * changed;
}

OutputChange OutputComparison::Result(const std::string& name) const {
  OutputChange change = {name, dtype_};
  if (elements_ > 0) {
    change.equal_share = static_cast<double>(equal_) / static_cast<double>(elements_);
  }
  if (shapes_differ_) {
    change.max_error = change.relative_error = INFINITY;
    change.cosine = 0;
  } else if (max_error_ != 0) {
    const double norms = std::sqrt(original_squares_) * std::sqrt(changed_squares_);
    change.max_error = max_error_;
    change.relative_error = std::sqrt(error_squares_ / original_squares_);
    change.cosine = norms != 0 ? products_ / norms : 0;
  }
  return change;
}

}  // namespace scull
