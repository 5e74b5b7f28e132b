#include "paddle/fluid/operators/math/sequence_pooling.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

using math::SequencePoolType;

// Shapes are sequences x mean length x width.
template <SequencePoolType kType>
void Pool(State& state, const Shape& shape) {
  const Tensor x = RandomRagged(shape[0], shape[1], shape[2]);
  Tensor out;
  const math::SequencePoolFunctor<Context> pool({.type = kType});
  Measure(state, {.bytes = x.bytes()}, [&] { pool(context(), x, &out); });
}

void PoolGrad(State& state, const Shape& shape) {
  const Tensor x = RandomRagged(shape[0], shape[1], shape[2]);
  const Tensor dout = RandomTensor({shape[0], shape[2]});
  Tensor dx;
  const math::SequencePoolGradFunctor<Context> grad;
  Measure(state, {.bytes = x.bytes()}, [&] { grad(context(), x, /*index=*/nullptr, dout, &dx); });
}

// The same, and then the table's rows.
void LookupPool(State& state, const Shape& shape) {
  const Tensor table = RandomTensor({shape[3], shape[2]});
  const Tensor ids =
      RandomRagged(shape[0], shape[1], 1, DataType::kInt64, 0, static_cast<double>(shape[3]));
  Tensor out;
  const math::LookupPoolFunctor<Context> pool({.pool = {.type = SequencePoolType::kSum}});
  Measure(state, {.bytes = ids.numel() * shape[2] * SizeOf(table.dtype())},
          [&] { pool(context(), table, ids, &out); });
}

const Benchmark kSum("sequence_pool_sum", Pool<SequencePoolType::kSum>,
                     {{256, 30, 128}, {1, 100000, 64}, {64, 30, 2000}, {4096, 30, 1}});
const Benchmark kMax("sequence_pool_max", Pool<SequencePoolType::kMax>, {{256, 30, 128}});
const Benchmark kGrad("sequence_pool_grad", PoolGrad, {{256, 30, 128}});
const Benchmark kLookup("lookup_pool", LookupPool, {{512, 30, 64, 50000}, {512, 30, 16, 1000000}});

}  // namespace
}  // namespace scull::bench
