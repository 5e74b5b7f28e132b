#include "paddle/fluid/operators/math/sequence2batch.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Shapes are sequences x mean length x width.
void ToBatch(State& state, const Shape& shape) {
  const Tensor x = RandomRagged(shape[0], shape[1], shape[2]);
  Tensor batch;
  const math::LodTensor2BatchFunctor<Context> regroup;
  Measure(state, {.bytes = 2 * x.bytes()}, [&] { regroup(context(), x, &batch); });
}

void FromBatch(State& state, const Shape& shape) {
  const Tensor batch = RandomRagged(shape[0], shape[1], shape[2]);
  Tensor x;
  const math::Batch2LodTensorFunctor<Context> restore;
  Measure(state, {.bytes = 2 * batch.bytes()}, [&] { restore(context(), batch, batch.lod(), &x); });
}

const Benchmark kToBatch("sequence2batch", ToBatch, {{64, 30, 384}, {512, 50, 1024}});
const Benchmark kFromBatch("batch2sequence", FromBatch, {{64, 30, 384}, {512, 50, 1024}});

}  // namespace
}  // namespace scull::bench
