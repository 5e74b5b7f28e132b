#include "paddle/fluid/operators/math/beam_search_decode.h"

#include <vector>

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Sources x beam size x steps. At each step a source's first prefix has two rows and its last none.
void Decode(State& state, const Shape& shape) {
  const int64_t beam = shape[1];
  const int64_t rows = shape[0] * beam;
  std::vector<int64_t> sources(shape[0] + 1), prefixes(rows + 1);
  for (int64_t s = 0; s <= shape[0]; ++s) sources[s] = s * beam;
  for (int64_t p = 0; p <= rows; ++p) prefixes[p] = p % beam == 0 ? p : p + 1;
  const Offsets levels[] = {sources, prefixes};
  std::vector<Tensor> ids(shape[2]), scores(shape[2]);
  for (int64_t step = 0; step < shape[2]; ++step) {
    ids[step] = RandomTensor({rows, 1}, DataType::kInt64, 1, 30000)
                    .CopyTo(context(), Place::Cpu())
                    .WithLod(Lod(levels));
    scores[step] = RandomTensor({rows, 1}).CopyTo(context(), Place::Cpu()).WithLod(Lod(levels));
  }
  Tensor sentence_ids, sentence_scores;
  Measure(state, {.bytes = 2 * shape[2] * (ids[0].bytes() + scores[0].bytes())}, [&] {
    math::BeamSearchDecode(context(), ids, scores, /*end_id=*/0, &sentence_ids, &sentence_scores);
  });
}

const Benchmark kDecode("beam_search_decode", Decode, {{1, 4, 30}, {64, 4, 50}, {16, 32, 200}});

}  // namespace
}  // namespace scull::bench
