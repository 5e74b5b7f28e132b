#include "paddle/fluid/operators/math/cpu_vec.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

using Values = std::span<const float>;

// Times `call(x, y, out)`, which touches `arrays` of them.
template <typename Call>
void MeasureOn(State& state, const Shape& shape, int arrays, const Call& call) {
  const Tensor x = RandomTensor(shape);
  const Tensor y = RandomTensor(shape);
  Tensor result(DataType::kFloat32, shape);
  const Values first = x.values<float>(), second = y.values<float>();
  const std::span out(result.data<float>(), first.size());
  Measure(state, {.bytes = arrays * x.bytes()}, [&] { call(first, second, out); });
}

void Exp(State& state, const Shape& shape) {
  MeasureOn(state, shape, 2, [](Values x, Values, auto out) { math::VecExp(context(), x, out); });
}

void Add(State& state, const Shape& shape) {
  MeasureOn(state, shape, 3,
            [](Values x, Values y, auto out) { math::VecAdd(context(), x, y, out); });
}

void Sum(State& state, const Shape& shape) {
  MeasureOn(state, shape, 1,
            [](Values x, Values, auto out) { out[0] = math::VecSum(context(), x); });
}

void Dot(State& state, const Shape& shape) {
  MeasureOn(state, shape, 2,
            [](Values x, Values y, auto out) { out[0] = math::VecDot(context(), x, y); });
}

// One size for the first-level cache, and one for memory.
const Benchmark kExp("vec_exp", Exp, {{2048}, {1 << 24}});
const Benchmark kAdd("vec_add", Add, {{2048}, {1 << 24}});
const Benchmark kSum("vec_sum", Sum, {{2048}, {1 << 24}});
const Benchmark kDot("vec_dot", Dot, {{2048}, {1 << 24}});

}  // namespace
}  // namespace scull::bench
