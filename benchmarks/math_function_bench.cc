#include "paddle/fluid/operators/math/math_function.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

void SetConstant(State& state, const Shape& shape) {
  Tensor x(context(), DataType::kFloat32, shape);
  const math::SetConstantFunctor<Context> fill(1.5);
  Measure(state, {.bytes = x.bytes()}, [&] { fill(context(), &x); });
}

template <template <typename> typename Functor>
void Sum(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  Tensor sums;
  Measure(state, {.bytes = x.bytes()}, [&] { Functor<Context>()(context(), x, &sums); });
}

const Benchmark kSetConstant("set_constant", SetConstant, {{8192, 3072}});
const Benchmark kColwiseSum("colwise_sum", Sum<math::ColwiseSumFunctor>,
                            {{2048, 384}, {8192, 3072}, {1048576, 10}});
const Benchmark kRowwiseSum("rowwise_sum", Sum<math::RowwiseSumFunctor>,
                            {{8192, 3072}, {4, 4194304}, {1048576, 10}});

}  // namespace
}  // namespace scull::bench
