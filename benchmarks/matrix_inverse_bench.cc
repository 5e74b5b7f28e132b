#include "paddle/fluid/operators/math/matrix_inverse.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

void Inverse(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  Tensor y;
  const math::MatrixInverseFunctor<Context> inverse;
  Measure(state, {.flops = 2 * x.numel() * x.columns(), .bytes = 2 * x.bytes()},
          [&] { inverse(context(), x, &y); });
}

const Benchmark kInverse("matrix_inverse", Inverse,
                         {{4096, 3, 3}, {1000, 8, 8}, {256, 16, 16}, {32, 48, 48}, {512, 512}});

}  // namespace
}  // namespace scull::bench
