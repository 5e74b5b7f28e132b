#include "paddle/fluid/operators/math/cos_sim_functor.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

void CosSim(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  const Tensor y = RandomTensor(shape);
  Tensor z;
  const math::CosSimFunctor<Context> cos_sim;
  Measure(state, {.bytes = 2 * x.bytes()}, [&] { cos_sim(context(), x, y, &z); });
}

void CosSimGrad(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  const Tensor y = RandomTensor(shape);
  const Tensor dz = RandomTensor({shape[0], 1});
  Tensor dx, dy;
  const math::CosSimGradFunctor<Context> gradient;
  Measure(state, {.bytes = 4 * x.bytes()}, [&] { gradient(context(), x, y, dz, &dx, &dy); });
}

const Benchmark kCosSim("cos_sim", CosSim, {{4096, 128}, {1024, 768}});
const Benchmark kCosSimGrad("cos_sim_grad", CosSimGrad, {{1024, 768}});

}  // namespace
}  // namespace scull::bench
