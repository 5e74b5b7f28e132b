#include "paddle/fluid/operators/math/sequence_softmax.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Shapes are sequences x mean length.
void SequenceSoftmax(State& state, const Shape& shape) {
  const Tensor x = RandomRagged(shape[0], shape[1], 1);
  Tensor y;
  const math::SequenceSoftmaxFunctor<Context> softmax;
  Measure(state, {.bytes = 2 * x.bytes()}, [&] { softmax(context(), x, &y); });
}

void SequenceSoftmaxGrad(State& state, const Shape& shape) {
  const Tensor y = RandomRagged(shape[0], shape[1], 1);
  const Tensor dy = RandomTensor(y.shape());
  Tensor dx;
  const math::SequenceSoftmaxGradFunctor<Context> gradient;
  Measure(state, {.bytes = 3 * y.bytes()}, [&] { gradient(context(), y, dy, &dx); });
}

const Benchmark kForward("sequence_softmax", SequenceSoftmax,
                         {{4096, 30}, {256, 1000}, {1, 1000000}});
const Benchmark kBackward("sequence_softmax_grad", SequenceSoftmaxGrad, {{4096, 30}, {256, 1000}});

}  // namespace
}  // namespace scull::bench
