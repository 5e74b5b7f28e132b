#include "paddle/fluid/operators/math/sample_prob.h"

#include "benchmarks/harness/bench.h"
#include "paddle/fluid/operators/math/sample_logits.h"

namespace scull::bench {
namespace {

// Rows x classes x draws.
template <bool kGather>
void Sample(State& state, const Shape& shape) {
  const Tensor labels =
      RandomTensor({shape[0], 1}, DataType::kInt64, 0, static_cast<double>(shape[1]));
  const math::SampleWithProbFunctor<Context> functor({.count = shape[2]});
  Generator generator;
  Tensor samples, probabilities, out;
  const auto draw = [&] {
    functor(context(), math::LogUniformSampler(shape[1]), generator, labels, &samples,
            &probabilities);
  };
  draw();
  const int64_t bytes = samples.bytes() + probabilities.bytes();
  if (!kGather) return Measure(state, {.bytes = bytes}, draw);
  const Tensor logits = RandomTensor({shape[0], shape[1]});
  Measure(state, {.bytes = bytes + 2 * probabilities.bytes()}, [&] {
    math::SampleLogitsFunctor<Context>()(context(), logits, samples, probabilities, &out, nullptr);
  });
}

const Benchmark kDraw("sample_prob", Sample<false>, {{256, 30000, 1024}, {32, 800000, 8192}});
const Benchmark kGather("sample_logits", Sample<true>, {{256, 30000, 1024}});

}  // namespace
}  // namespace scull::bench
