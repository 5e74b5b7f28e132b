#include "paddle/fluid/operators/math/lstm_unit.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// A shape is rows x units.
void Forward(State& state, const Shape& shape) {
  const Tensor z = RandomTensor({shape[0], 4 * shape[1]});
  const Tensor c0 = RandomTensor(shape);
  const math::LstmUnitFunctor<Context> unit;
  Tensor hidden, cell;
  Measure(state, {.bytes = 7 * c0.bytes()}, [&] { unit(context(), z, c0, &hidden, &cell); });
}

const Benchmark kLstmUnit("lstm_unit", Forward, {{64, 128}, {256, 1024}});

}  // namespace
}  // namespace scull::bench
