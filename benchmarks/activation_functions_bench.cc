#include "paddle/fluid/operators/math/activation_functions.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

using math::Activation;

template <Activation kActivation>
void Forward(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape, DataType::kFloat32, -4, 4);
  Tensor y;
  const math::ActivationFunctor<Context> activate(kActivation);
  Measure(state, {.bytes = 2 * x.bytes()}, [&] { activate(context(), x, &y); });
}

void TanhGrad(State& state, const Shape& shape) {
  const Tensor y = RandomTensor(shape);
  const Tensor dy = RandomTensor(shape);
  Tensor dx;
  const math::ActivationGradFunctor<Context> gradient(Activation::kTanh);
  Measure(state, {.bytes = 3 * y.bytes()}, [&] { gradient(context(), y, dy, &dx); });
}

const Benchmark kRelu("relu", Forward<Activation::kRelu>, {{64, 768}, {8192, 3072}});
const Benchmark kSigmoid("sigmoid", Forward<Activation::kSigmoid>, {{64, 768}, {8192, 3072}});
const Benchmark kTanh("tanh", Forward<Activation::kTanh>, {{64, 768}, {8192, 3072}});
const Benchmark kTanhGrad("tanh_grad", TanhGrad, {{8192, 3072}});

}  // namespace
}  // namespace scull::bench
