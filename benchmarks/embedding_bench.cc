#include "paddle/fluid/operators/math/embedding.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Shapes are ids x the table's rows x its width.
void LookUp(State& state, const Shape& shape) {
  const Tensor table = RandomTensor({shape[1], shape[2]});
  const Tensor ids = RandomTensor({shape[0]}, DataType::kInt64, 0, static_cast<double>(shape[1]));
  Tensor out;
  const math::EmbeddingFunctor<Context> embedding;
  Measure(state, {.bytes = 8 * shape[0] * shape[2]},
          [&] { embedding(context(), table, ids, &out); });
}

template <bool kOneId>
void Gradient(State& state, const Shape& shape) {
  const Tensor table(context(), DataType::kFloat32, {shape[1], shape[2]});
  const Tensor ids =
      RandomTensor({shape[0]}, DataType::kInt64, 0, kOneId ? 1 : static_cast<double>(shape[1]));
  const Tensor dout = RandomTensor({shape[0], shape[2]});
  Tensor dtable;
  const math::EmbeddingGradFunctor<Context> gradient;
  Measure(state, {.bytes = dout.bytes() + table.bytes()},
          [&] { gradient(context(), table, ids, dout, &dtable); });
}

const Benchmark kLookUp("embedding", LookUp,
                        {{2048, 20000, 128}, {16384, 30000, 768}, {262144, 1000000, 16}});
const Benchmark kGradient("embedding_grad", Gradient<false>,
                          {{2048, 20000, 128}, {16384, 30000, 768}});
const Benchmark kGradientOfOneId("embedding_grad_one_id", Gradient<true>, {{16384, 30000, 768}});

}  // namespace
}  // namespace scull::bench
