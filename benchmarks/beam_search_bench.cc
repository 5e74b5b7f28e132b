#include "paddle/fluid/operators/math/beam_search.h"

#include <vector>

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Sources x beam size x candidates of each prefix.
template <bool kAccumulated>
void Step(State& state, const Shape& shape) {
  const int64_t prefixes = shape[0] * shape[1];
  std::vector<int64_t> sources;
  for (int64_t first = 0; first <= prefixes; first += shape[1]) sources.push_back(first);
  const Tensor scores =
      RandomTensor({prefixes, shape[2]}, DataType::kFloat32, 0, 1).WithLod(Lod(Offsets(sources)));
  const Tensor pre_ids = RandomTensor({prefixes, 1}, DataType::kInt64, 1, 1000);
  const Tensor pre_scores = RandomTensor({prefixes, 1}, DataType::kFloat32, -5, 0);
  Tensor selected_ids, selected_scores, parents;
  const math::BeamSearchFunctor<Context> search(
      {.beam_size = shape[1], .accumulated = kAccumulated});
  Measure(state, {.bytes = scores.bytes()}, [&] {
    search(context(), pre_ids, pre_scores, nullptr, scores, &selected_ids, &selected_scores,
           &parents);
  });
}

const Benchmark kSums("beam_search", Step<true>, {{64, 4, 4}, {8, 4, 32000}});
const Benchmark kProbabilities("beam_search_of_probabilities", Step<false>,
                               {{8, 4, 32000}, {1, 64, 5000}});

}  // namespace
}  // namespace scull::bench
