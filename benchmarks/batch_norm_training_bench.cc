#include "paddle/fluid/operators/math/batch_norm_training.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

template <bool kChannelsLast>
void Forward(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  Tensor y;
  const math::BatchNormTrainingFunctor<Context> norm({.channels_last = kChannelsLast});
  Measure(state, {.bytes = 3 * x.bytes()}, [&] { norm(context(), x, {}, &y); });
}

void Backward(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  const Tensor dy = RandomTensor(shape);
  Tensor dx, d_scale, d_bias;
  const math::BatchNormTrainingGradFunctor<Context> gradient;
  Measure(state, {.bytes = 5 * x.bytes()}, [&] {
    gradient(context(), x, {}, dy, {&dx, &d_scale, &d_bias});
  });
}

const Benchmark kNchw("batch_norm_training_nchw", Forward<false>,
                      {{8, 64, 56, 56}, {8, 512, 7, 7}});
const Benchmark kNhwc("batch_norm_training_nhwc", Forward<true>, {{8, 56, 56, 64}});
const Benchmark kGrad("batch_norm_training_grad", Backward, {{8, 64, 56, 56}});

}  // namespace
}  // namespace scull::bench
