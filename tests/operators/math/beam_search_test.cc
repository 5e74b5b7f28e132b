#include "paddle/fluid/operators/math/beam_search.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using math::BeamSearchOptions;
using Functor = math::BeamSearchFunctor<Context>;

struct Step {
  Array pre_ids;
  Array pre_scores;
  Array ids;
  Array scores;
};

struct Selection {
  Array ids;
  Array scores;
  Array parents;
};

struct Candidate {
  double score;
  double id;
  int64_t prefix;
};

// With an end_id of 0, about one prefix in four is finished.
Step RandomStep(Random& random, DataType dtype, const std::vector<int64_t>& beams, int64_t width) {
  const Array scores = random.Ragged(dtype, beams, width, 0.01, 1);
  const int64_t prefixes = scores.shape[0];
  return {random.Values(DataType::kInt64, {prefixes, 1}, 0, 4),
          random.Values(dtype, {prefixes, 1}, 0, 1),
          random.Values(DataType::kInt64, scores.shape, 0, 1000), scores};
}

// Insertion into a sorted list, in row-major order. The header's tie rules follow from it.
void Insert(const Candidate& candidate, int64_t beam_size, std::vector<Candidate>& beam) {
  const auto below = [](const Candidate& a, const Candidate& b) {
    if (std::isnan(a.score) != std::isnan(b.score)) return std::isnan(b.score);
    return a.score < b.score || (!(a.score > b.score) && a.prefix < b.prefix);
  };
  if (std::ssize(beam) == beam_size) {
    if (below(candidate, beam.back())) return;
    beam.pop_back();
  }
  const auto beaten = [&](const Candidate& kept) { return below(kept, candidate); };
  beam.insert(std::find_if(beam.begin(), beam.end(), beaten), candidate);
}

Selection Reference(const BeamSearchOptions& options, const Step& step) {
  const auto finished = [&](int64_t p) { return step.pre_ids[p] == options.end_id; };
  const Offsets sources = step.scores.lod.back();
  std::vector<double> ids, scores, parents;
  std::vector<int64_t> children = {0};
  for (size_t s = 1; s < sources.size(); ++s) {
    std::vector<Candidate> beam;
    for (int64_t p = sources[s - 1]; p < sources[s]; ++p) {
      if (finished(p)) Insert({step.pre_scores[p], step.pre_ids[p], p}, options.beam_size, beam);
      for (int64_t w = 0; !finished(p) && w < step.scores.shape[1]; ++w) {
        const double value = step.scores(p, w);
        const double score = options.accumulated ? value : step.pre_scores[p] + std::log(value);
        Insert({score, step.ids(p, w), p}, options.beam_size, beam);
      }
    }
    if (std::all_of(beam.begin(), beam.end(), [&](auto kept) { return finished(kept.prefix); })) {
      beam.clear();
    }
    for (int64_t p = sources[s - 1]; p < sources[s]; ++p) {
      for (const Candidate& kept : beam) {
        if (kept.prefix != p) continue;
        ids.push_back(kept.id);
        scores.push_back(kept.score);
        parents.push_back(static_cast<double>(p));
      }
      children.push_back(std::ssize(ids));
    }
  }
  const Offsets levels[] = {sources, children};
  const int64_t rows = children.back();
  return {{DataType::kInt64, {rows, 1}, ids, Lod(levels)},
          {step.scores.dtype, {rows, 1}, scores, Lod(levels)},
          {DataType::kInt32, {rows}, parents}};
}

void ExpectMatchesReference(int64_t beam_size, const Step& step) {
  for (const bool accumulated : {true, false}) {
    SCOPED_TRACE(fmt::format("{}{}, beam {}, accumulated {}", step.scores.dtype, step.scores.shape,
                             beam_size, accumulated));
    const BeamSearchOptions options{.beam_size = beam_size, .accumulated = accumulated};
    const Selection want = Reference(options, step);
    OnEveryDevice([&](Device& device) {
      const Tensor ids = device.Input(step.ids, /*gap=*/1);
      Tensor selected_ids = device.Output(want.ids);
      Tensor selected_scores = device.Output(want.scores);
      Tensor parents = device.Output(want.parents);
      Functor{options}(device.context(), device.Input(step.pre_ids), device.Input(step.pre_scores),
                       &ids, device.Input(step.scores, /*gap=*/8), &selected_ids, &selected_scores,
                       &parents);
      device.Expect(selected_ids, want.ids);
      device.Expect(selected_scores, want.scores,
                    accumulated ? Bound() : Bound{.relative = 1, .absolute = 1});
      device.Expect(parents, want.parents);
    });
  }
}

TEST(BeamSearch, MatchesReference) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    ExpectMatchesReference(3, RandomStep(random, dtype, {3, 0, 1, 3, 2, 3, 3}, 17));
    ExpectMatchesReference(4, RandomStep(random, dtype, {4, 2}, 2200));
  }
}

TEST(BeamSearch, TakesAnyBeamSizeAndAnyNumberOfPrefixes) {
  Random random;
  for (const int64_t beam_size : {int64_t{1}, int64_t{70}, int64_t{1} << 60}) {
    ExpectMatchesReference(beam_size, RandomStep(random, DataType::kFloat32, {5, 1}, 21));
  }
  ExpectMatchesReference(2, RandomStep(random, DataType::kFloat32, {300}, 2));
}

TEST(BeamSearch, BreaksTiesAsInsertionInOrderDoes) {
  Random random;
  for (const int64_t width : {3, 9, 1300}) {
    Step step = RandomStep(random, DataType::kFloat32, {1, 2, 1, 3, 2, 1}, width);
    const double levels = width < 100 ? 4 : 512;
    for (double& score : step.scores.values) score = std::ceil(score * levels) / levels;
    for (double& score : step.pre_scores.values) score = 1;
    for (const int64_t beam_size : {1, 2, 4}) ExpectMatchesReference(beam_size, step);
  }
}

TEST(BeamSearch, RanksNanFirstAndKeepsMinusInfinity) {
  Random random;
  Step step = RandomStep(random, DataType::kFloat32, {2, 2, 2, 1}, 150);
  for (double& id : step.pre_ids.values) id = 1;
  step.scores(0, 140) = NAN;
  step.scores(1, 99) = -0.5;  // its logarithm is NaN
  step.pre_scores[3] = step.pre_scores[4] = -INFINITY;
  std::fill_n(&step.scores(6, 0), 149, 0);
  ExpectMatchesReference(3, step);
}

TEST(BeamSearch, SelectsNothingForASourceThatHasEndedOrIsEmpty) {
  Random random;
  Step step = RandomStep(random, DataType::kFloat32, {3}, 4);
  step.pre_ids.values = {0, 7, 0};
  step.pre_scores.values = {5, 0, 5};
  EXPECT_EQ(Reference({.beam_size = 2}, step).ids.size(), 0);
  ExpectMatchesReference(2, step);
  ExpectMatchesReference(2, RandomStep(random, DataType::kFloat32, {0, 0}, 4));
  ExpectMatchesReference(2, RandomStep(random, DataType::kFloat32, {}, 4));
  ExpectMatchesReference(2, RandomStep(random, DataType::kFloat32, {5, 4}, 0));
}

TEST(BeamSearch, GroupsByTheChosenLevelAndUsesColumnsAsIds) {
  const Array scores(DataType::kFloat32, {3, 2}, {1, 2, 4, 3, 6, 5}, {{0, 2, 3}, {0, 1, 2, 3}});
  const Array want_by_level[] = {
      {DataType::kInt64, {2, 1}, {0, 0}, {{0, 2, 3}, {0, 0, 1, 2}}},
      {DataType::kInt64, {3, 1}, {1, 0, 0}, {{0, 1, 2, 3}, {0, 1, 2, 3}}}};
  OnEveryDevice([&](Device& device) {
    for (const int level : {0, 1}) {
      Tensor selected_ids, selected_scores;
      Functor({.end_id = 9, .level = level})(
          device.context(), device.Input({DataType::kInt64, {3}}),
          device.Input({DataType::kFloat32, {3}}), nullptr, device.Input(scores), &selected_ids,
          &selected_scores, nullptr);
      device.Expect(selected_ids, want_by_level[level]);
    }
  });
}

TEST(BeamSearch, RejectsBadArguments) {
  Random random;
  const Step step = RandomStep(random, DataType::kFloat32, {2}, 3);
  OnEveryDevice([&](Device& device) {
    const auto expect_error = [&](const char* words, BeamSearchOptions options, const Array& pre) {
      Tensor selected_ids, selected_scores;
      device.ExpectError({words}, [&] {
        Functor{options}(device.context(), device.Input(pre), device.Input(step.pre_scores),
                         nullptr, device.Input(step.scores), &selected_ids, &selected_scores,
                         nullptr);
      });
    };
    expect_error("beam_size must be positive", {.beam_size = 0}, step.pre_ids);
    expect_error("scores must have level 1", {.level = 1}, step.pre_ids);
    expect_error("pre_ids must", {}, {DataType::kInt64, {3}});
  });
}

}  // namespace
}  // namespace scull::test
