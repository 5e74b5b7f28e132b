#include "paddle/fluid/operators/math/linear_chain_crf.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Sequences x mean length x tags: the loss and both gradients, as in a training step.
void Train(State& state, const Shape& shape) {
  const int64_t tags = shape[2];
  const Tensor emission = RandomRagged(shape[0], shape[1], tags);
  const Tensor transition = RandomTensor({tags + 2, tags});
  const Tensor label =
      RandomRagged(shape[0], shape[1], 1, DataType::kInt64, 0, static_cast<double>(tags));
  const Tensor dloss = RandomTensor({shape[0], 1});
  Tensor loss, demission, dtransition;
  const math::LinearChainCrfFunctor<Context> crf;
  const math::LinearChainCrfGradFunctor<Context> gradient;
  // A multiply-add for each pair of tags: forward, backward, and for the transitions.
  Measure(state, {.flops = 6 * emission.numel() * tags}, [&] {
    crf(context(), emission, transition, label, nullptr, &loss);
    gradient(context(), emission, transition, label, nullptr, dloss, &demission, &dtransition);
  });
}

const Benchmark kCrf("linear_chain_crf", Train, {{64, 30, 9}, {64, 30, 57}});

}  // namespace
}  // namespace scull::bench
