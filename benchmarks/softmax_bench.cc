#include "paddle/fluid/operators/math/softmax.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Lines run along axis 1, so a third dimension makes them strided.
template <bool kLog>
void Forward(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape, DataType::kFloat32, -8, 8);
  Tensor y;
  const math::SoftmaxFunctor<Context> softmax({.axis = 1, .log = kLog});
  Measure(state, {.bytes = 2 * x.bytes()}, [&] { softmax(context(), x, &y); });
}

void Backward(State& state, const Shape& shape) {
  const Tensor y = RandomTensor(shape, DataType::kFloat32, 0, 1);
  const Tensor dy = RandomTensor(shape);
  Tensor dx;
  const math::SoftmaxGradFunctor<Context> gradient({.axis = 1});
  Measure(state, {.bytes = 3 * y.bytes()}, [&] { gradient(context(), y, dy, &dx); });
}

const Benchmark kSoftmax(
    "softmax", Forward<false>,
    {{65536, 2}, {16384, 10}, {4096, 128}, {8192, 1024}, {32, 32000}, {4, 21, 16384}});
const Benchmark kLogSoftmax("log_softmax", Forward<true>, {{4096, 128}, {32, 32000}});
const Benchmark kSoftmaxGrad("softmax_grad", Backward, {{4096, 128}, {32, 32000}});

}  // namespace
}  // namespace scull::bench
