#include "paddle/fluid/operators/math/reduce.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

template <int64_t... kAxes>
void Forward(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  Tensor y;
  const math::ReduceFunctor<Context> sum({.axes = {kAxes...}});
  Measure(state, {.bytes = x.bytes()}, [&] { sum(context(), x, &y); });
}

void Max(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  Tensor y;
  const math::ReduceFunctor<Context> max({.axes = {1}, .kind = math::ReduceKind::kMax});
  Measure(state, {.bytes = x.bytes()}, [&] { max(context(), x, &y); });
}

void ArgMax(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  Tensor indices;
  const math::ArgExtremeFunctor<Context> arg_max({.axis = 1});
  Measure(state, {.bytes = x.bytes()}, [&] { arg_max(context(), x, &indices); });
}

void Backward(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  const Tensor dy = RandomTensor({shape[0], shape[2]});
  Tensor dx;
  const math::ReduceGradFunctor<Context> gradient({.axes = {1}, .kind = math::ReduceKind::kMean});
  Measure(state, {.bytes = x.bytes()}, [&] { gradient(context(), x, dy, &dx); });
}

const Benchmark kAll("reduce_sum_all", Forward<>, {{4096, 1024}});
const Benchmark kMiddle("reduce_sum_axis_1", Forward<1>, {{4096, 1024}, {64, 128, 512}});
const Benchmark kOuter("reduce_sum_axes_0_2", Forward<0, 2>, {{32, 64, 3136}});
const Benchmark kMax("reduce_max_axis_1", Max, {{4096, 1024}, {64, 128, 512}});
const Benchmark kArgMax("arg_max_axis_1", ArgMax, {{240, 6625}, {1, 19, 256, 512}});
const Benchmark kGrad("reduce_mean_grad", Backward, {{4096, 1024, 1}, {64, 128, 512}});

}  // namespace
}  // namespace scull::bench
