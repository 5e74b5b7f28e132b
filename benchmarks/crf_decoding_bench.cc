#include "paddle/fluid/operators/math/crf_decoding.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Sequences x mean length x tags.
void Decode(State& state, const Shape& shape) {
  const int64_t tags = shape[2];
  const Tensor emission = RandomRagged(shape[0], shape[1], tags);
  const Tensor transition = RandomTensor({tags + 2, tags});
  Tensor path;
  const math::CrfDecodingFunctor<Context> decode;
  // An add and a max for each pair of tags. They do not fuse, so half the peak is the limit.
  Measure(state, {.flops = 2 * emission.numel() * tags},
          [&] { decode(context(), emission, transition, nullptr, nullptr, &path); });
}

const Benchmark kCrfDecoding("crf_decoding", Decode,
                             {{1, 30, 4}, {64, 30, 4}, {1, 30, 57}, {64, 30, 57}});

}  // namespace
}  // namespace scull::bench
