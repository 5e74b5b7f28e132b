// Public: joining tensors along an axis, and cutting one apart. Each is the other's gradient.
//
// Both take any type and any number of parts, copy bit for bit, and accept empty tensors. When the
// axis is the last one, every tensor may be strided. A negative axis counts from the end.
#pragma once

#include <cstdint>
#include <span>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct ConcatOptions {
  int axis = 0;
};

// out = the parts, one after another along the axis.
//
//   parts  one or more, of one type and rank, and with equal sizes on the other axes
//   out    takes the first part's LoD. On axis 0 it holds the sequences of all parts instead, which
//          must have equally many levels; if a part has no LoD, neither has `out`.
//
//   ConcatFunctor<CpuContext>({.axis = 1})(cpu, std::array{&a, &b}, &out);
template <typename Context>
class ConcatFunctor {
 public:
  explicit ConcatFunctor(const ConcatOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, std::span<const Tensor* const> parts, Tensor* out) const;

 private:
  ConcatOptions options_;
};

// parts[i] = the next sections[i] slices of x along the axis.
//
//   sections  one for each part; they add up to x's size on the axis
//   parts     a null pointer skips its section. They take x's LoD unless the axis is 0.
template <typename Context>
class SplitFunctor {
 public:
  explicit SplitFunctor(const ConcatOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, std::span<const int64_t> sections,
                  std::span<Tensor* const> parts) const;

 private:
  ConcatOptions options_;
};

}  // namespace scull::math
