#include "paddle/fluid/operators/math/linear_chain_crf.h"

#include "tests/harness/device.h"
#include "tests/operators/math/loss_reference.h"

namespace scull::test {
namespace {

constexpr math::LinearChainCrfFunctor<Context> kLoss;
constexpr math::LinearChainCrfGradFunctor<Context> kGrad;
constexpr DataType kF32 = DataType::kFloat32;

struct Case {
  Case(DataType dtype, const std::vector<int64_t>& lengths, int64_t tags, double size = 2) {
    Random random;
    emission = random.Ragged(dtype, lengths, tags, -size, size);
    transition = random.Values(dtype, {tags + 2, tags}, -size, size);
    label = random.Ragged(DataType::kInt64, lengths, 1, 0, static_cast<double>(tags));
    dloss = random.Values(dtype, {std::ssize(lengths), 1});
  }

  Array emission, transition, label, dloss;
};

struct Expected {
  Array loss, demission, dtransition;
};

// The textbook's forward-backward algorithm on the rows [first, last].
void AddSequence(const Case& c, int64_t i, int64_t first, int64_t last, Expected& want) {
  const int64_t tags = c.emission.shape[1];
  const Array& w = c.transition;
  Array alpha = c.emission;
  Array beta = c.emission;
  for (int64_t t = first, back = last; t <= last; ++t, --back) {
    for (int64_t j = 0; j < tags; ++j) {
      double before = t == first ? w(0, j) : -INFINITY;
      double after = t == first ? w(1, j) : -INFINITY;
      for (int64_t k = 0; k < tags && t > first; ++k) {
        before = LogAdd(before, alpha(t - 1, k) + w(2 + k, j));
        after = LogAdd(after, w(2 + j, k) + c.emission(back + 1, k) + beta(back + 1, k));
      }
      alpha(t, j) += before;
      beta(back, j) = after;
    }
  }
  double total = -INFINITY;
  for (int64_t j = 0; j < tags; ++j) total = LogAdd(total, alpha(last, j) + w(1, j));
  want.loss[i] = total;
  const auto add = [&](double& gradient, double score, double log_mass, bool labelled) {
    gradient += c.dloss[i] * (std::exp(log_mass - total) - labelled);
    if (labelled) want.loss[i] -= score;
  };
  for (int64_t t = first; t <= last; ++t) {
    for (int64_t j = 0; j < tags; ++j) {
      const bool labelled = c.label[t] == static_cast<double>(j);
      const double through = alpha(t, j) + beta(t, j);
      add(want.demission(t, j), c.emission(t, j), through, labelled);
      if (t == first) add(want.dtransition(0, j), w(0, j), through, labelled);
      if (t == last) add(want.dtransition(1, j), w(1, j), through, labelled);
      for (int64_t k = 0; k < tags && t > first; ++k) {
        add(want.dtransition(2 + k, j), w(2 + k, j),
            alpha(t - 1, k) + w(2 + k, j) + c.emission(t, j) + beta(t, j),
            labelled && c.label[t - 1] == static_cast<double>(k));
      }
    }
  }
}

Expected Reference(const Case& c) {
  const DataType dtype = c.emission.dtype;
  Expected want{{dtype, c.dloss.shape},
                {dtype, c.emission.shape, c.emission.lod},
                {dtype, c.transition.shape}};
  const Offsets offsets = c.emission.lod.back();
  for (int64_t i = 0; i < c.dloss.size(); ++i) {
    if (offsets[i] < offsets[i + 1]) AddSequence(c, i, offsets[i], offsets[i + 1] - 1, want);
  }
  return want;
}

void Check(const Case& c, const Expected& want, Bound bound, const Array* length = nullptr) {
  Bound sum_bound = bound;  // every row adds to the transitions' gradient
  sum_bound.absolute += 8 * static_cast<double>(c.label.size());
  OnEveryDevice([&](Device& device) {
    const Tensor emission = device.Input(c.emission, /*gap=*/3);
    const Tensor transition = device.Input(c.transition);
    const Tensor label = device.Input(c.label);
    const Tensor lengths = length != nullptr ? device.Input(*length) : Tensor();
    const Tensor* const padded = length != nullptr ? &lengths : nullptr;
    Tensor loss = device.Output(want.loss);
    Tensor demission = device.Output(want.demission);
    Tensor dtransition = device.Output(want.dtransition);
    kLoss(device.context(), emission, transition, label, padded, &loss);
    kGrad(device.context(), emission, transition, label, padded, device.Input(c.dloss), &demission,
          &dtransition);
    device.Expect(loss, want.loss, bound);
    device.Expect(demission, want.demission, bound);
    device.Expect(dtransition, want.dtransition, sum_bound);
  });
}

// The floor is the reference's own error.
constexpr Bound kBound = {.relative = 8, .absolute = 32, .floor = 2e-11};

TEST(LinearChainCrf, MatchesReference) {
  for (const DataType dtype : kFloatTypes) {
    for (const int64_t tags : {1, 5, 17, 70}) {
      SCOPED_TRACE(tags);
      const Case c(dtype, {0, 1, 2 + 100 / tags, 0, 2, 0}, tags);
      Check(c, Reference(c), kBound);
    }
  }
}

TEST(LinearChainCrf, GradientMatchesCentralDifferences) {
  Case c(DataType::kFloat64, {4, 1, 2}, 3);
  const auto loss = [&] { return Dot(Reference(c).loss, c.dloss); };
  Check(c,
        {Reference(c).loss, NumericGradient(c.emission, loss), NumericGradient(c.transition, loss)},
        kGradientBound);
}

TEST(LinearChainCrf, TakesABatchWithNoRows) {
  for (const size_t count : {0, 3}) {
    const Case c(kF32, std::vector<int64_t>(count), 3);
    Check(c, Reference(c), {});
  }
}

TEST(LinearChainCrf, TakesLargeScores) {
  for (const double size : {40, 100, 3000}) {
    SCOPED_TRACE(size);
    const Case c(kF32, {9, 1, 0, 6, 2}, 5, size);
    Check(c, Reference(c), {.relative = 8, .absolute = 4 * size});
  }
}

TEST(LinearChainCrf, TakesForbiddenSteps) {
  for (const double forbidden : {-1e4, -double{INFINITY}}) {
    // Tag 3 follows only itself, and is hopeless in the first row but wins from then on.
    Case c(kF32, {8, 5}, 4);
    for (int64_t from = 0; from < 3; ++from) c.transition(2 + from, 3) = forbidden;
    for (int64_t t = 0; t < 8; ++t) c.emission(t, 3) = t == 0 ? -120 : 30;
    for (double& tag : c.label.values) tag = std::min(tag, 2.0);
    Check(c, Reference(c), {.relative = 8, .absolute = 256});
  }
}

TEST(LinearChainCrf, NeverReadsPadding) {
  Case c(kF32, {0, 4, 1, 0, 3}, 3);
  Expected want = Reference(c);
  const Array length = LengthsOf(c.label);
  c.emission = PadSequences(c.emission, 4, NAN);
  c.label = PadSequences(c.label, 4, -7);
  want.demission = PadSequences(want.demission, 4, 0);
  Check(c, want, kBound, &length);
}

TEST(LinearChainCrf, GivesASequenceTheSameBitsAloneAsInABatch) {
  Case c(kF32, {3, 7, 0, 2}, 9);
  c.emission(11, 4) = NAN;
  OnEveryDevice([&](Device& device) {
    const auto run = [&](const Array& emission, const Array& label) {
      Tensor loss;
      kLoss(device.context(), device.Input(emission), device.Input(c.transition),
            device.Input(label), nullptr, &loss);
      return device.Read(loss);
    };
    const Array batch = run(c.emission, c.label);
    for (int64_t i = 0; i < 3; ++i) {
      EXPECT_EQ(batch[i], run(SequenceAlone(c.emission, i), SequenceAlone(c.label, i))[0]);
    }
    EXPECT_TRUE(std::isnan(batch[3]));
  });
}

TEST(LinearChainCrf, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const auto expect_error = [&](const char* words, const Shape& shape, const Array& label,
                                  const Tensor* length) {
      Tensor loss;
      device.ExpectError({words}, [&] {
        kLoss(device.context(), device.Input({kF32, shape}), device.Input({kF32, {5, 3}}),
              device.Input(label), length, &loss);
      });
    };
    expect_error("got 3", {2, 3}, {DataType::kInt64, {2, 1}, {3, 0}, Lod{{0, 2}}}, nullptr);
    expect_error("LoD", {2, 3}, {DataType::kInt64, {2, 1}}, nullptr);
    const Tensor length = device.Input({DataType::kInt64, {1}, std::vector{3.0}});
    expect_error("length", {1, 2, 3}, {DataType::kInt64, {1, 2}}, &length);
  });
}

}  // namespace
}  // namespace scull::test
