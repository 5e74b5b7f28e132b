#include "paddle/fluid/operators/math/layer_norm.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

template <bool kSkip>
void Forward(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  const Tensor residual = RandomTensor(shape);
  const Tensor scale = RandomTensor({shape[1]});
  const Tensor bias = RandomTensor({shape[1]});
  Tensor y;
  const math::LayerNormFunctor<Context> norm;
  Measure(state, {.bytes = (kSkip ? 3 : 2) * x.bytes()}, [&] {
    norm(context(), x, {kSkip ? &residual : nullptr, &scale, &bias}, &y);
  });
}

void Backward(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  const Tensor dy = RandomTensor(shape);
  const Tensor scale = RandomTensor({shape[1]});
  Tensor dx, d_scale, d_bias;
  const math::LayerNormGradFunctor<Context> gradient;
  Measure(state, {.bytes = 3 * x.bytes()}, [&] {
    gradient(context(), x, {.scale = &scale, .bias = &scale}, dy, {&dx, &d_scale, &d_bias});
  });
}

const Benchmark kLayerNorm("layer_norm", Forward<false>, {{320, 120}, {512, 768}, {4096, 4096}});
const Benchmark kSkipLayerNorm("skip_layer_norm", Forward<true>, {{512, 768}, {16384, 1024}});
const Benchmark kLayerNormGrad("layer_norm_grad", Backward, {{512, 768}});

}  // namespace
}  // namespace scull::bench
