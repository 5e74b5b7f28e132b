#include "paddle/fluid/operators/math/prelu.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

template <bool kChannelsLast>
void Forward(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  const Tensor alpha = RandomTensor({kChannelsLast ? shape.back() : shape[1]});
  Tensor y;
  const math::PreluFunctor<Context> prelu({math::PreluMode::kChannel, kChannelsLast});
  Measure(state, {.bytes = 2 * x.bytes()}, [&] { prelu(context(), x, alpha, &y); });
}

void Backward(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  const Tensor alpha = RandomTensor({shape[1]});
  const Tensor dy = RandomTensor(shape);
  Tensor dx;
  Tensor dalpha;
  const math::PreluGradFunctor<Context> gradient({math::PreluMode::kChannel});
  Measure(state, {.bytes = 3 * x.bytes()},
          [&] { gradient(context(), x, alpha, dy, &dx, &dalpha); });
}

const Benchmark kFirst("prelu_nchw", Forward<false>, {{8, 64, 56, 56}});
const Benchmark kLast("prelu_nhwc", Forward<true>, {{8, 56, 56, 64}, {1, 120, 160, 10}});
const Benchmark kGrad("prelu_grad", Backward, {{8, 64, 56, 56}});

}  // namespace
}  // namespace scull::bench
