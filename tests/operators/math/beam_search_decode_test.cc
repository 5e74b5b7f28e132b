#include "paddle/fluid/operators/math/beam_search_decode.h"

#include <cmath>
#include <numeric>

#include "paddle/fluid/operators/math/beam_search.h"
#include "tests/harness/device.h"

namespace scull::test {
namespace {

constexpr int64_t kEnd = 1;

// Two sources. The first ends after step 1; the second has one hypothesis that ends early.
struct Steps {
  int64_t ids[9] = {0, 0, /**/ kEnd, kEnd, 7, 8, /**/ kEnd, 5, 6};
  float scores[9] = {0, 0, /**/ -1, -3, -2, -4, /**/ -3, NAN, -2.5};
  Lod lods[3] = {{{0, 1, 2}, {0, 1, 2}}, {{0, 1, 2}, {0, 1, 4}}, {{0, 1, 4}, {0, 0, 1, 3, 3}}};

  template <typename T>
  std::vector<Tensor> Of(const T* values) const {
    std::vector<Tensor> steps;
    for (const Lod& lod : lods) {
      steps.push_back(Tensor::Borrow(values, {lod.back().back(), 1}).WithLod(lod));
      values += steps.back().numel();
    }
    return steps;
  }
};

TEST(BeamSearchDecode, FollowsParentsAndSortsByTheLastScore) {
  const Steps steps;
  const Lod lod = {{0, 1, 4}, {0, 2, 5, 7, 10}};
  OnEveryDevice([&](Device& device) {
    Tensor ids;
    Tensor scores;
    math::BeamSearchDecode(device.context(), steps.Of(steps.ids), steps.Of(steps.scores), kEnd,
                           &ids, &scores);
    device.Expect(ids, {DataType::kInt64, {10}, {0, kEnd, 0, 7, 6, 0, kEnd, 0, 7, 5}, lod});
    device.Expect(scores, {DataType::kFloat32, {10}, {0, -1, 0, -2, -2.5, 0, -3, 0, -2, NAN}, lod});
  });
}

TEST(BeamSearchDecode, RejectsStepsThatDoNotChain) {
  Steps steps;
  steps.lods[2] = {{0, 1, 5}, {0, 0, 1, 2, 2, 3}};
  OnEveryDevice([&](Device& device) {
    Tensor ids;
    Tensor scores;
    device.ExpectError({"a prefix for each row of the step before"}, [&] {
      math::BeamSearchDecode(device.context(), steps.Of(steps.ids), steps.Of(steps.scores), kEnd,
                             &ids, &scores);
    });
    device.ExpectError({"one or more steps"}, [&] {
      math::BeamSearchDecode(device.context(), {}, {}, kEnd, &ids, &scores);
    });
  });
}

// For each hypothesis, its tokens and then their scores.
using Hypotheses = std::vector<std::vector<double>>;

// A whole search under a made-up model, in which the next scores follow from a source's seed, the
// step and the prefix's last token. They are whole numbers, so ties are common.
std::vector<Hypotheses> Search(const Device& device, const std::vector<uint64_t>& seeds) {
  constexpr int64_t kWords = 4;
  const Context& context = device.context();
  const int64_t sources = std::ssize(seeds);
  std::vector<int64_t> starts(sources + 1);
  std::iota(starts.begin(), starts.end(), 0);
  const Offsets levels[] = {starts, starts};
  Tensor last_ids = device.Input({DataType::kInt64, {sources, 1}, Lod(levels)});
  Tensor last_scores = device.Input({DataType::kFloat32, {sources, 1}, Lod(levels)});
  std::vector<Tensor> ids, scores;
  for (uint64_t step = 0;; ++step) {
    ids.push_back(last_ids.CopyTo(context, Place::Cpu()));
    scores.push_back(last_scores.CopyTo(context, Place::Cpu()));
    if (step == 7 || last_ids.numel() == 0) break;
    const Lod lod = last_ids.lod();
    Array next(DataType::kFloat32, {last_ids.numel(), kWords}, lod);
    for (int64_t s = 0; s < sources; ++s) {
      for (int64_t row = lod[1][lod[0][s]]; row < lod[1][lod[0][s + 1]]; ++row) {
        Random model(1000 * seeds[s] + 10 * step + ids.back().data<int64_t>()[row]);
        for (int64_t word = 0; word < kWords; ++word) {
          next(row, word) = scores.back().data<float>()[row] - std::floor(4 * model.Uniform());
        }
      }
    }
    Tensor selected_ids, selected_scores;
    math::BeamSearchFunctor<Context>({.beam_size = 3, .end_id = kEnd})(
        context, last_ids, last_scores, nullptr, device.Input(next), &selected_ids,
        &selected_scores, nullptr);
    last_ids = selected_ids;
    last_scores = selected_scores;
  }

  Tensor sentence_ids, sentence_scores;
  math::BeamSearchDecode(context, ids, scores, kEnd, &sentence_ids, &sentence_scores);
  const Array parts[] = {device.Read(sentence_ids), device.Read(sentence_scores)};
  const Lod& lod = sentence_ids.lod();
  std::vector<Hypotheses> found(sources);
  for (int64_t s = 0; s < sources; ++s) {
    for (int64_t h = lod[0][s]; h < lod[0][s + 1]; ++h) {
      for (const Array& part : parts) {
        found[s].emplace_back(part.values.begin() + lod[1][h], part.values.begin() + lod[1][h + 1]);
      }
    }
  }
  return found;
}

TEST(BeamSearchDecode, ASourceDecodesTheSameAloneAsAmongOthers) {
  const std::vector<uint64_t> seeds = {1, 2, 3, 4, 5, 6};
  OnEveryDevice([&](Device& device) {
    const std::vector<Hypotheses> together = Search(device, seeds);
    for (size_t s = 0; s < seeds.size(); ++s) {
      EXPECT_EQ(together[s].size(), 2U * 3);
      EXPECT_EQ(Search(device, {seeds[s]})[0], together[s]) << "seed " << seeds[s];
    }
  });
}

}  // namespace
}  // namespace scull::test
