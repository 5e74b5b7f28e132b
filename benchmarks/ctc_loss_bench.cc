#include "paddle/fluid/operators/math/ctc_loss.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Sequences x mean length x classes, with labels a quarter as long: the loss and its gradient.
void Train(State& state, const Shape& shape) {
  const Tensor logits = RandomRagged(shape[0], shape[1], shape[2]);
  const Tensor label =
      RandomRagged(shape[0], shape[1] / 4, 1, DataType::kInt32, 1, static_cast<double>(shape[2]));
  const Tensor dloss = RandomTensor({shape[0], 1});
  Tensor loss, dlogits;
  const math::CtcLossFunctor<Context> ctc;
  const math::CtcLossGradFunctor<Context> gradient;
  Measure(state, {.bytes = 3 * logits.bytes()}, [&] {
    ctc(context(), {logits, label}, &loss);
    gradient(context(), {logits, label}, dloss, &dlogits);
  });
}

const Benchmark kCtcLoss("ctc_loss", Train, {{16, 200, 29}, {16, 40, 6625}});

}  // namespace
}  // namespace scull::bench
