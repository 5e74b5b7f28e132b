// Internal: what the devices share of cross_entropy.
#pragma once

#include <limits>

#include "paddle/fluid/operators/math/cross_entropy.h"
#include "paddle/fluid/operators/math/detail/index_array.h"
#include "paddle/fluid/operators/math/detail/optional_data.h"
#include "paddle/fluid/operators/math/detail/softmax.h"

namespace scull::math::detail {

inline constexpr char kBadClassMessage[] =
    "cross_entropy: label must be in [0, {}) or the ignored index, got {} at {}";

// ln p as the loss counts it.
template <typename Real>
constexpr Real FiniteLog(Real log) {
  constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
  constexpr auto kHuge = static_cast<Real>(1e20);
  return log == kInfinity ? kHuge : log == -kInfinity ? -kHuge : log;
}

// A call as kernels see it.
template <typename T>
struct CrossEntropyArrays {
  SCULL_HOST_DEVICE int64_t count() const { return lines.outer * lines.inner; }
  // Where a line starts; its elements lie lines.inner apart.
  SCULL_HOST_DEVICE int64_t First(int64_t line) const {
    if (lines.inner == 1) return line * lines.length;
    return line + line / lines.inner * (lines.length - 1) * lines.inner;
  }
  SCULL_HOST_DEVICE bool Ignores(int64_t line) const {
    return soft == nullptr && hard[line] == ignore_index;
  }
  SCULL_HOST_DEVICE bool HasBadLabel(int64_t line) const {
    return soft == nullptr && !Ignores(line) && (hard[line] < 0 || hard[line] >= lines.length);
  }

  SoftmaxLines lines;
  const T* x;
  const T* soft;  // null for hard labels
  IndexArray hard;
  int64_t ignore_index;
  const T* dloss;
  T* out;
  T* matched;
};

// The loss, or if there is a `dloss` the gradient, of at least one line.
struct CrossEntropyCall {
  template <typename T>
  CrossEntropyArrays<T> Arrays() const {
    return {lines,
            x.data<T>(),
            options.soft_label ? label.data<T>() : nullptr,
            IndexArray::Of(label),
            options.ignore_index,
            DataOrNull<T>(dloss),
            out->data<T>(),
            DataOrNull<T>(matched)};
  }

  const CrossEntropyOptions& options;
  SoftmaxLines lines;
  const Tensor& x;
  const Tensor& label;
  const Tensor* dloss;
  Tensor* out;
  Tensor* matched;
};

void CrossEntropy(const CpuContext& context, const CrossEntropyCall& call);
void CrossEntropy(const GpuContext& context, const CrossEntropyCall& call);

}  // namespace scull::math::detail
