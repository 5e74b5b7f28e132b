#include "paddle/fluid/operators/math/cross_entropy.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Outer x classes x inner, from logits and hard labels.
template <bool kGradient>
void CrossEntropy(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape, DataType::kFloat32, -4, 4);
  const Shape lines = {shape[0], 1, shape[2]};
  const Tensor label = RandomTensor(lines, DataType::kInt64, 0, static_cast<double>(shape[1]));
  const Tensor dloss = RandomTensor(lines);
  Tensor out;
  const math::CrossEntropyOptions options{.axis = 1, .from_logits = true};
  const math::CrossEntropyFunctor<Context> loss(options);
  const math::CrossEntropyGradFunctor<Context> gradient(options);
  Measure(state, {.bytes = (kGradient ? 2 : 1) * x.bytes()}, [&] {
    kGradient ? gradient(context(), x, label, dloss, &out) : loss(context(), x, label, &out);
  });
}

const Benchmark kLoss("cross_entropy", CrossEntropy<false>,
                      {{256, 8000, 1}, {4096, 10, 1}, {4, 21, 4096}});
const Benchmark kLossGrad("cross_entropy_grad", CrossEntropy<true>,
                          {{256, 8000, 1}, {4, 21, 4096}});

}  // namespace
}  // namespace scull::bench
