#include "paddle/fluid/operators/math/concat_and_split.h"

#include <vector>

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Shapes are rows x parts x the width of a part.
void Concat(State& state, const Shape& shape) {
  std::vector<Tensor> parts(shape[1]);
  std::vector<const Tensor*> pointers;
  for (Tensor& part : parts) {
    part = RandomTensor({shape[0], shape[2]});
    pointers.push_back(&part);
  }
  Tensor out;
  const math::ConcatFunctor<Context> concat({.axis = 1});
  Measure(state, {.bytes = 2 * shape[1] * parts[0].bytes()},
          [&] { concat(context(), pointers, &out); });
}

void Split(State& state, const Shape& shape) {
  const Tensor x = RandomTensor({shape[0], shape[1] * shape[2]});
  const std::vector<int64_t> sections(shape[1], shape[2]);
  std::vector<Tensor> parts(shape[1]);
  std::vector<Tensor*> pointers;
  pointers.reserve(parts.size());
  for (Tensor& part : parts) pointers.push_back(&part);
  const math::SplitFunctor<Context> split({.axis = 1});
  Measure(state, {.bytes = 2 * x.bytes()}, [&] { split(context(), x, sections, pointers); });
}

const Benchmark kConcat("concat", Concat,
                        {{65536, 2, 128}, {32, 4, 200704}, {4096, 200, 16}, {1048576, 4, 1}});
const Benchmark kSplit("split", Split, {{8192, 3, 768}});

}  // namespace
}  // namespace scull::bench
