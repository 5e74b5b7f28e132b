#include "paddle/fluid/operators/math/top_k.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Shapes are rows x width x k.
void TopK(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape.Slice(0, 2));
  Tensor values;
  Tensor indices;
  const math::TopKFunctor<Context> top_k({.k = shape[2]});
  Measure(state, {.bytes = x.bytes()}, [&] { top_k(context(), x, &values, &indices); });
}

const Benchmark kTopK(
    "top_k", TopK,
    {{128, 32000, 4}, {256, 1000, 5}, {4096, 64, 2}, {16, 32000, 50}, {4, 100000, 1000}});

}  // namespace
}  // namespace scull::bench
