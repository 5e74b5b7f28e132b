#include "paddle/fluid/operators/math/crf_decoding.h"

#include <algorithm>
#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

constexpr math::CrfDecodingFunctor<Context> kDecode;

// Multiples of 1/8: their sums are exact in every type, and often tie.
Array Eighths(Array array) {
  for (double& value : array.values) value = std::round(value * 8) / 8;
  return array;
}

// Viterbi with back pointers over the rows [first, first + steps). Returns the score.
double DecodeRows(const Array& emission, const Array& transition, int64_t first, int64_t steps,
                  Array& path) {
  if (steps == 0) return 0;
  const int64_t tags = transition.shape.back();
  std::vector<double> scores(tags);
  const auto best_of = [&](const auto& step) {
    std::pair<double, int64_t> best = {-INFINITY, 0};
    for (int64_t i = 0; i < tags; ++i) {
      if (scores[i] + step(i) > best.first) best = {scores[i] + step(i), i};
    }
    return best;
  };
  for (int64_t j = 0; j < tags; ++j) scores[j] = transition(0, j) + emission(first, j);
  std::vector<int64_t> back(steps * tags);
  for (int64_t t = 1; t < steps; ++t) {
    std::vector<double> next(tags);
    for (int64_t j = 0; j < tags; ++j) {
      const auto [score, from] = best_of([&](int64_t i) { return transition(2 + i, j); });
      next[j] = score + emission(first + t, j);
      back[t * tags + j] = from;
    }
    scores = next;
  }
  auto [best, tag] = best_of([&](int64_t i) { return transition(1, i); });
  for (int64_t t = steps - 1; t >= 0; --t) {
    path[first + t] = static_cast<double>(tag);
    tag = back[t * tags + tag];
  }
  return best;
}

Array Reference(const Array& emission, const Array& transition) {
  Array path(DataType::kInt64, {emission.shape[0], 1}, emission.lod);
  const Offsets offsets = emission.lod.back();
  for (size_t i = 1; i < offsets.size(); ++i) {
    DecodeRows(emission, transition, offsets[i - 1], offsets[i] - offsets[i - 1], path);
  }
  return path;
}

void ExpectPath(const Array& emission, const Array& transition, const Array& want) {
  OnEveryDevice([&](Device& device) {
    Tensor path = device.Output(want);
    kDecode(device.context(), device.Input(emission, /*gap=*/3), device.Input(transition), nullptr,
            nullptr, &path);
    device.Expect(path, want);
  });
}

TEST(CrfDecoding, PrefersTheBestPathToTheBestSteps) {
  // Tag 0 scores best at first, but every step out of it costs 5.
  ExpectPath({DataType::kFloat32, {3, 2}, {2, 0, 1, 0, 1, 0}, {{0, 3}}},
             {DataType::kFloat32, {4, 2}, {0, 0, 0, 0, -5, -5, 0, 0}},
             {DataType::kInt64, {3, 1}, {1, 1, 0}, {{0, 3}}});
}

TEST(CrfDecoding, MatchesReferenceAtEveryTileWidth) {
  Random random;
  for (const DataType dtype : kFloatTypes) {
    for (const int64_t tags : {1, 4, 8, 9, 19, 32, 40, 57, 131, 300}) {
      SCOPED_TRACE(tags);
      const Array emission = Eighths(random.Ragged(dtype, {0, 1, 2 + 1100 / tags, 0, 5, 0}, tags));
      const Array transition = Eighths(random.Values(dtype, {tags + 2, tags}));
      ExpectPath(emission, transition, Reference(emission, transition));
    }
  }
}

#ifdef SCULL_TEST_GPU
TEST(CrfDecoding, TakesMoreTagsThanFitIntoSharedMemory) {
  constexpr int64_t kTags = 2050;
  Random random;
  const Array emission = Eighths(random.Ragged(DataType::kFloat64, {2}, kTags, -99, 99));
  const Array transition = Eighths(random.Values(DataType::kFloat64, {kTags + 2, kTags}, -99, 99));
  ExpectPath(emission, transition, Reference(emission, transition));
}
#endif

TEST(CrfDecoding, TakesABatchWithNoRows) {
  for (const Lod& lod : {Lod{{0}}, Lod{{0, 0, 0}}}) {
    ExpectPath({DataType::kFloat32, {0, 3}, lod}, {DataType::kFloat32, {5, 3}},
               {DataType::kInt64, {0, 1}, lod});
  }
}

TEST(CrfDecoding, CountsNanAsMinusInfinity) {
  Random random;
  for (const int64_t tags : {3, 21}) {
    for (const double odd : {NAN, -INFINITY, INFINITY}) {
      Array emission = Eighths(random.Ragged(DataType::kFloat32, {6, 7}, tags));
      Array transition = Eighths(random.Values(DataType::kFloat32, {tags + 2, tags}));
      for (int64_t i = 0; i < emission.size(); i += 5) emission[i] = odd;
      for (int64_t i = 0; i < transition.size(); i += 4) transition[i] = i % 8 ? -INFINITY : NAN;
      std::fill_n(&emission(9, 0), tags, odd);
      ExpectPath(emission, transition, Reference(emission, transition));
    }
  }
}

TEST(CrfDecoding, DecodesPaddedSequencesAndComparesWithLabels) {
  Random random;
  const Array emission = Eighths(random.Values(DataType::kFloat32, {4, 6, 3}));
  const Array transition = Eighths(random.Values(DataType::kFloat32, {5, 3}));
  const Array length(DataType::kInt64, {4, 1}, {6, 0, 1, 4});
  const Array label = random.Values(DataType::kInt64, {4, 6, 1}, 0, 3);
  Array tags(DataType::kInt64, {4, 6});
  Array matches = tags;
  for (int64_t i = 0; i < length.size(); ++i) {
    const auto steps = static_cast<int64_t>(length[i]);
    DecodeRows(emission, transition, 6 * i, steps, tags);
    for (int64_t t = 0; t < steps; ++t) matches(i, t) = tags(i, t) == label[6 * i + t];
  }
  OnEveryDevice([&](Device& device) {
    const Tensor lengths = device.Input(length);
    const Tensor labels = device.Input(label);
    for (const Tensor* given : {static_cast<const Tensor*>(nullptr), &labels}) {
      Tensor path = device.Output(tags);
      kDecode(device.context(), device.Input(emission), device.Input(transition), &lengths, given,
              &path);
      device.Expect(path, given != nullptr ? matches : tags);
    }
  });
}

TEST(ViterbiDecode, GivesScoresAndPathsAsWideAsTheLongest) {
  constexpr int64_t kTags = 19;
  Random random;
  const Array emission = Eighths(random.Values(DataType::kFloat32, {5, 6, kTags}));
  const Array steps = Eighths(random.Values(DataType::kFloat32, {kTags, kTags}));
  const Array length(DataType::kInt64, {5}, {0, 4, 0, 1, 0});
  for (const bool ends : {false, true}) {
    Array transition(DataType::kFloat32, {kTags + 2, kTags});
    std::copy(steps.values.begin(), steps.values.end(), &transition(2, 0));
    for (int64_t j = 0; j < kTags && ends; ++j) {
      transition(0, j) = steps(kTags - 1, j);
      transition(1, j) = steps(kTags - 2, j);
    }
    Array want_score(DataType::kFloat32, {5});
    Array want_path(DataType::kInt64, {5, 4});
    Array tags(DataType::kInt64, {5, 6});
    for (int64_t i = 0; i < 5; ++i) {
      want_score[i] =
          DecodeRows(emission, transition, 6 * i, static_cast<int64_t>(length[i]), tags);
      std::copy_n(&tags(i, 0), 4, &want_path(i, 0));
    }
    OnEveryDevice([&](Device& device) {
      Tensor score = device.Output(want_score);
      Tensor path = device.Output(want_path);
      const math::ViterbiDecodeFunctor<Context> decode({.include_bos_eos_tag = ends});
      decode(device.context(), device.Input(emission), device.Input(steps), device.Input(length),
             &score, &path);
      device.Expect(score, want_score);
      device.Expect(path, want_path);
    });
  }
}

TEST(CrfDecoding, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Tensor transition = device.Input({DataType::kFloat32, {5, 3}});
    Tensor path;
    const auto expect_error = [&](const char* words, const Array& emission, const Tensor* length) {
      device.ExpectError({words}, [&] {
        kDecode(device.context(), device.Input(emission), transition, length, nullptr, &path);
      });
    };
    expect_error("emission must", {DataType::kFloat32, {2, 3}}, nullptr);
    expect_error("transition must", {DataType::kFloat32, {2, 4}, Lod{{0, 2}}}, nullptr);
    expect_error("at least one tag", {DataType::kFloat32, {2, 0}, Lod{{0, 2}}}, nullptr);
    for (const double steps : {-1, 3}) {
      const Tensor length = device.Input({DataType::kInt64, {1}, std::vector{steps}});
      expect_error("length", {DataType::kFloat32, {1, 2, 3}}, &length);
    }
  });
}

}  // namespace
}  // namespace scull::test
