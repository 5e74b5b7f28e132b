#include "paddle/fluid/operators/math/nce.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Rows x classes x width x negatives.
template <bool kGradient>
void Nce(State& state, const Shape& shape) {
  const Tensor x = RandomTensor({shape[0], shape[2]});
  const Tensor labels =
      RandomTensor({shape[0]}, DataType::kInt64, 0, static_cast<double>(shape[1]));
  const Tensor weight = RandomTensor({shape[1], shape[2]});
  const Tensor bias = RandomTensor({shape[1]});
  const math::NceInputs inputs = {x, labels, weight, &bias};
  const math::LogUniformSampler sampler(shape[1] - 1);
  const math::NceFunctor<Context> nce({.negatives = shape[3]});
  Generator generator;
  Tensor cost, sigmoids, samples, dx, dbias;
  const auto forward = [&] {
    nce(context(), sampler, generator, inputs, &cost, &sigmoids, &samples);
  };
  forward();
  const int64_t products = samples.numel() * shape[2];
  if (!kGradient) return Measure(state, {.flops = 2 * products, .bytes = 4 * products}, forward);
  SelectedRows dweight;
  Measure(state, {.flops = 4 * products, .bytes = 8 * products}, [&] {
    math::NceGradFunctor<Context>()(context(), sampler, inputs, sigmoids, samples, cost,
                                    {.x = &dx, .sparse_weight = &dweight, .bias = &dbias});
  });
}

const Benchmark kForward("nce", Nce<false>, {{1024, 100000, 128, 10}, {256, 30000, 512, 64}});
const Benchmark kGradient("nce_grad", Nce<true>, {{1024, 100000, 128, 10}, {256, 30000, 512, 64}});

}  // namespace
}  // namespace scull::bench
