#include "paddle/fluid/operators/math/gather_tree.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Shapes are steps x sources x beams.
void GatherTree(State& state, const Shape& shape) {
  const Tensor ids = RandomTensor(shape, DataType::kInt64, 0, 32000);
  const Tensor parents = RandomTensor(shape, DataType::kInt64, 0, static_cast<double>(shape[2]));
  Tensor out;
  const math::GatherTreeFunctor<Context> trace;
  Measure(state, {.bytes = 3 * ids.bytes()}, [&] { trace(context(), ids, parents, &out); });
}

const Benchmark kGatherTree("gather_tree", GatherTree, {{64, 32, 4}, {256, 128, 8}});

}  // namespace
}  // namespace scull::bench
