// Internal: the data-parallel part of a training step.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "paddle/fluid/framework/selected_rows.h"
#include "paddle/fluid/platform/collective/group.h"

namespace scull::training {

// Turns each rank's gradients of its own mean loss into those of the mean over all ranks:
//
//   result = sum(weight[r] * gradient[r]) / sum(weight[r])
//
// Every rank gets the same bits. Dense gradients are reduced in buckets and sparse ones gathered as
// rows, at a cost that does not grow with a table's height. A warm call allocates nothing.
class GradientExchange {
 public:
  struct Parameter {
    std::string name;  // for messages
    DataType dtype;    // float32 or float64
    Shape shape;
  };

  // At most one is set. Neither means zeros.
  struct Gradient {
    const Tensor* dense = nullptr;
    const SelectedRows* sparse = nullptr;
  };

  struct Result {
    double weight = 0;  // the sum over the ranks
    double loss = 0;    // combined as the gradients are; not finite if any rank's is not
    // One for each parameter, valid until the next call. Sparse ones have each row once, ascending.
    // Neither is set where no rank with a weight had one.
    std::span<const Gradient> gradients;
  };

  static constexpr int64_t kBucketBytes = int64_t{16} << 20;

  // Every rank passes the same parameters. The group and the context must outlive this.
  GradientExchange(collective::Group& group, const DeviceContext& context,
                   std::vector<Parameter> parameters, int64_t bucket_bytes = kBucketBytes);
  ~GradientExchange();

  // Every rank calls it once a step. `gradients` has one entry for each parameter, on the context's
  // device; they are only read. `weight` is the number of elements that `loss` is the mean of. A
  // rank with no batch passes 0, and then its gradients and loss are ignored and may be empty.
  Result operator()(std::span<const Gradient> gradients, double weight, double loss = 0);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace scull::training
