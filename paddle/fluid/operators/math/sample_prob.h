// Public: distinct negative classes for a batch, and how likely each was to be among them.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/operators/math/sampler.h"

namespace scull::math {

struct SampleWithProbOptions {
  int64_t count = 0;                    // n, the number of distinct draws
  DataType dtype = DataType::kFloat32;  // of the probabilities: float32 or float64
};

// Draws from the generator's next stream until it has n distinct classes, which all rows share.
//
//   sampler        its tables, if any, are on the host
//   labels         int64 [N, T]; one that the sampler does not cover is an error
//   samples        int64 [N, T + n]: the row's labels, then the draws in their order
//   probabilities  [N, T + n]. If it took m tries, a class of probability p gets p n when m = n,
//                  and else 1 - (1 - p)^m; computed in float64
//
// It is an error if 2^20 + 1024 n tries do not find n classes. The draws depend on no tensor, so
// the host makes them for every device, and a GPU is not waited for. There is no gradient.
template <typename Context>
class SampleWithProbFunctor {
 public:
  explicit SampleWithProbFunctor(const SampleWithProbOptions& options) : options_(options) {}

  void operator()(const Context& context, const Sampler& sampler, Generator& generator,
                  const Tensor& labels, Tensor* samples, Tensor* probabilities) const;

 private:
  SampleWithProbOptions options_;
};

}  // namespace scull::math
