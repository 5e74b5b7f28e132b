#include "paddle/fluid/operators/math/unpooling.h"

#include "benchmarks/harness/bench.h"
#include "paddle/fluid/operators/math/pooling.h"

namespace scull::bench {
namespace {

// Undoes a 2 x 2 pooling of images of that shape.
void Unpool(State& state, const Shape& shape) {
  Tensor out = RandomTensor(shape);
  Tensor x;
  Tensor index;
  math::PoolFunctor<Context>({.kernel = {2, 2}, .stride = {2, 2}})(context(), out, &x, &index);
  const math::UnpoolFunctor<Context> unpool;
  Measure(state, {.bytes = x.bytes() + index.bytes() + out.bytes()},
          [&] { unpool(context(), x, index, shape.Slice(2, 4), &out); });
}

const Benchmark kUnpool("unpool", Unpool, {{1, 64, 112, 112}, {8, 256, 28, 28}});

}  // namespace
}  // namespace scull::bench
