// Public: the cross-entropy of labels with probabilities or with logits, and its gradient.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct CrossEntropyOptions {
  int axis = -1;                // that of the classes; a negative one counts from the end
  bool from_logits = false;     // p = softmax(x), and not x itself
  bool soft_label = false;      // a weight for each class, and not one class
  int64_t ignore_index = -100;  // a hard label whose loss and gradient are 0
};

// For each line of x along the axis:
//
//   hard labels   loss = -ln p[label]
//   soft labels   loss = -sum(label ln p), where a weight of 0 contributes nothing
//
//   x         at least one class; float32 or float64, and on a GPU float16 or bfloat16
//   label     hard: int32 or int64, in x's shape with the axis 1 or left out. Any value but a class
//             or ignore_index is an error. Soft: like x.
//   loss      x's type and LoD, in the hard labels' shape or in x's with the axis 1
//   matched   optional, for hard labels of probabilities: p[label], or 0 if ignored; like loss
//
// From logits, no probabilities are stored and the loss has no ceiling; a line that softmax turns
// into NaN gives NaN. Expect an error under (16 + 4 |loss|) epsilons. From probabilities, an
// infinite logarithm counts as 1e20 of the same sign.
template <typename Context>
class CrossEntropyFunctor {
 public:
  explicit CrossEntropyFunctor(const CrossEntropyOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& label, Tensor* loss,
                  Tensor* matched = nullptr) const;

 private:
  CrossEntropyOptions options_;
};

// With a hard label read as a weight of 1 on its class:
//
//   from logits          dx = dloss (p sum(label) - label)
//   from probabilities   dx = -dloss label / p, and 0 where the weight is 0
//
// dloss is like loss, and dx like x. The labels get no gradient.
template <typename Context>
class CrossEntropyGradFunctor {
 public:
  explicit CrossEntropyGradFunctor(const CrossEntropyOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Tensor& label, const Tensor& dloss,
                  Tensor* dx) const;

 private:
  CrossEntropyOptions options_;
};

}  // namespace scull::math
