// Public: grows a tensor at both ends of any of its axes, so it serves every image layout.
//
// Tensors are contiguous, must not overlap, and may be empty.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// What stands around a b c. All but the first need an axis that is not empty.
enum class PadMode {
  kConstant,  // v v | a b c | v v
  kReflect,   // c b | a b c | b a; each padding must be less than the axis
  kEdge,      // a a | a b c | c c
  kCircular,  // b c | a b c | a b, and round again as often as needed
};

struct PadOptions {
  // One value for each axis, below 2^31 in magnitude. A negative one cuts elements off.
  Shape before;
  Shape after;
  PadMode mode = PadMode::kConstant;
  double value = 0;  // converted as by SetConstantFunctor
};

// x has any type, and is copied bit for bit. `out` takes its LoD if axis 0 is not padded.
template <typename Context>
class PadFunctor {
 public:
  explicit PadFunctor(const PadOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, Tensor* out) const;

 private:
  PadOptions options_;
};

// dx = the sum of `dout` over the copies of each element, one axis after another and in a fixed
// order. It is float32 or float64, and on a GPU float16 or bfloat16.
template <typename Context>
class PadGradFunctor {
 public:
  explicit PadGradFunctor(const PadOptions& options) : options_(options) {}

  void operator()(const Context& context, const Tensor& dout, Tensor* dx) const;

 private:
  PadOptions options_;
};

}  // namespace scull::math
