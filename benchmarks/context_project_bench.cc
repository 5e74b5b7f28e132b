#include "paddle/fluid/operators/math/context_project.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Shapes are sequences x mean length x width x the length of a centred window.
template <bool kGradient>
void Project(State& state, const Shape& shape) {
  const auto length = static_cast<int>(shape[3]);
  const math::ContextWindow window = {.start = -length / 2, .length = length};
  const Tensor x = RandomRagged(shape[0], shape[1], shape[2]);
  Tensor columns = RandomTensor({x.dim(0), length * shape[2]});
  Tensor dx;
  const math::ContextProjectFunctor<Context> project(window);
  const math::ContextProjectGradFunctor<Context> grad(window);
  Measure(state, {.bytes = x.bytes() + columns.bytes()}, [&] {
    if (kGradient) return grad(context(), x, columns, &dx, /*dpadding=*/nullptr);
    project(context(), x, /*padding=*/nullptr, &columns);
  });
}

const Benchmark kProject("context_project", Project<false>, {{64, 30, 128, 3}, {256, 50, 32, 7}});
const Benchmark kGrad("context_project_grad", Project<true>, {{64, 30, 128, 3}});

}  // namespace
}  // namespace scull::bench
