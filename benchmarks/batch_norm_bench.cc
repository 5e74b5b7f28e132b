#include "paddle/fluid/operators/math/batch_norm.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

template <bool kChannelsLast>
void Forward(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  const Tensor p = RandomTensor({shape[kChannelsLast ? 3 : 1]}, DataType::kFloat32, 0.5, 2);
  Tensor y;
  const math::BatchNormFunctor<Context> norm({.channels_last = kChannelsLast});
  Measure(state, {.bytes = 2 * x.bytes()}, [&] { norm(context(), x, {&p, &p, &p, &p}, &y); });
}

void Backward(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  const Tensor dy = RandomTensor(shape);
  const Tensor p = RandomTensor({shape[1]}, DataType::kFloat32, 0.5, 2);
  Tensor dx, d_scale, d_bias;
  const math::BatchNormGradFunctor<Context> gradient;
  Measure(state, {.bytes = 3 * x.bytes()}, [&] {
    gradient(context(), x, {&p, &p, &p, &p}, dy, {&dx, &d_scale, &d_bias});
  });
}

const Benchmark kNchw("batch_norm_nchw", Forward<false>, {{8, 64, 56, 56}, {8, 512, 7, 7}});
const Benchmark kNhwc("batch_norm_nhwc", Forward<true>, {{8, 56, 56, 64}, {8, 224, 224, 3}});
const Benchmark kBatchNormGrad("batch_norm_grad", Backward, {{8, 64, 56, 56}});

}  // namespace
}  // namespace scull::bench
