#include "paddle/fluid/operators/math/ctc_loss.h"

#include "tests/harness/device.h"
#include "tests/operators/math/loss_reference.h"

namespace scull::test {
namespace {

using math::CtcOptions;
using Loss = math::CtcLossFunctor<Context>;
using Grad = math::CtcLossGradFunctor<Context>;

constexpr DataType kF32 = DataType::kFloat32;
constexpr DataType kI32 = DataType::kInt32;
constexpr Bound kBound = {.relative = 8, .absolute = 16, .floor = 1e-7};

// The textbook's forward algorithm on one sequence. The blank is class 0.
double SequenceLoss(const Array& logits, const Array& label) {
  const int64_t states = 2 * label.size() + 1;
  const auto class_of = [&](int64_t s) { return s % 2 ? static_cast<int64_t>(label[s / 2]) : 0; };
  std::vector<double> alpha(states, -INFINITY);
  alpha[0] = 0;
  for (int64_t t = 0; t < logits.shape[0]; ++t) {
    double total = -INFINITY;
    for (int64_t k = 0; k < logits.shape[1]; ++k) total = LogAdd(total, logits(t, k));
    for (int64_t s = states - 1; s >= 0; --s) {
      if (s > 0) alpha[s] = LogAdd(alpha[s], alpha[s - 1]);
      if (s > 1 && class_of(s) != class_of(s - 2)) alpha[s] = LogAdd(alpha[s], alpha[s - 2]);
      alpha[s] += logits(t, class_of(s)) - total;
    }
  }
  return -LogAdd(alpha[states - 1], states > 1 ? alpha[states - 2] : -INFINITY);
}

struct Case {
  Case(DataType dtype, const std::vector<int64_t>& steps, const std::vector<int64_t>& lengths,
       int64_t classes, double size = 3) {
    Random random;
    logits = random.Ragged(dtype, steps, classes, -size, size);
    label = random.Ragged(kI32, lengths, 1, 1, static_cast<double>(classes));
    dloss = random.Values(dtype, {std::ssize(steps), 1});
  }

  // With zero_if_too_long.
  Array Losses() const {
    Array losses(logits.dtype, dloss.shape);
    for (int64_t i = 0; i < losses.size(); ++i) {
      const double loss = SequenceLoss(SequenceAlone(logits, i), SequenceAlone(label, i));
      losses[i] = std::isinf(loss) ? 0 : loss;
    }
    return losses;
  }
  Array Gradient() {
    return NumericGradient(logits, [&] { return Dot(Losses(), dloss); });
  }

  Array logits, label, dloss;
};

void Check(const Case& c, const Array& want_dlogits, bool norm_by_times = false) {
  const CtcOptions options{.zero_if_too_long = true, .norm_by_times = norm_by_times};
  const Array want = c.Losses();
  const int64_t room = c.logits.shape[0];
  Array padded_label = PadSequences(c.label, c.label.size(), -5);
  padded_label.shape = padded_label.shape.Slice(0, 2);
  OnEveryDevice([&](Device& device) {
    const auto check = [&](const math::CtcInputs& inputs, const Array& gradient) {
      Tensor loss = device.Output(want);
      Tensor dlogits = device.Output(gradient);
      Loss{options}(device.context(), inputs, &loss);
      Grad{options}(device.context(), inputs, device.Input(c.dloss), &dlogits);
      device.Expect(loss, want, kBound);
      device.Expect(dlogits, gradient, kBound);
    };
    check({device.Input(c.logits, /*gap=*/4), device.Input(c.label)}, want_dlogits);
    const Tensor steps = device.Input(LengthsOf(c.logits));
    const Tensor lengths = device.Input(LengthsOf(c.label));
    check({device.Input(PadSequences(c.logits, room, NAN, true)), device.Input(padded_label),
           &steps, &lengths},
          PadSequences(want_dlogits, room, 0, true));
  });
}

TEST(CtcLoss, MatchesReferenceAndCentralDifferences) {
  for (const DataType dtype : kFloatTypes) {
    for (const int64_t classes : {2, 5, 20}) {
      SCOPED_TRACE(classes);
      Case c(dtype, {0, 1, 12, 0, 3, 2, 1, 0}, {0, 1, 5, 1, 0, 3, 0, 0}, classes);
      Check(c, c.Gradient());
    }
  }
}

TEST(CtcLoss, TakesWideRowsAndBatchesWithNoRows) {
  for (Case c : {Case(kF32, {2}, {1}, 530), Case(kF32, {0, 0}, {0, 0}, 3), Case(kF32, {}, {}, 3)}) {
    Check(c, c.Gradient());
  }
}

TEST(CtcLoss, TakesMaskedAndLargeLogits) {
  Case c(DataType::kFloat64, {6, 4}, {2, 1}, 4);
  c.logits(1, 0) = -1000;
  c.logits(7, 0) = -INFINITY;
  c.logits(4, 0) = 90;
  Check(c, c.Gradient());
}

TEST(CtcLoss, NormByTimesScalesOnlyTheGradient) {
  Case c(kF32, {4, 4}, {2, 1}, 3);
  Array want = c.Gradient();
  for (double& value : want.values) value /= 4;
  Check(c, want, /*norm_by_times=*/true);
}

TEST(CtcLoss, GivesALongSequenceTheSameBitsAloneAsInABatch) {
  Case c(kF32, {3, 330, 0, 1, 2}, {1, 260, 0, 2, 1}, 9, 20);
  c.logits(335, 3) = NAN;
  const double want = SequenceLoss(SequenceAlone(c.logits, 1), SequenceAlone(c.label, 1));
  ASSERT_TRUE(std::isfinite(want));
  OnEveryDevice([&](Device& device) {
    const auto run = [&](const Array& logits, const Array& label) {
      Tensor loss;
      Loss()(device.context(), {device.Input(logits), device.Input(label)}, &loss);
      return device.Read(loss);
    };
    const Array batch = run(c.logits, c.label);
    for (int64_t i = 0; i < 4; ++i) {
      EXPECT_EQ(batch[i], run(SequenceAlone(c.logits, i), SequenceAlone(c.label, i))[0]);
    }
    EXPECT_NEAR(batch[1], want, 3e-7 * want);
    EXPECT_EQ(batch[3], INFINITY);
    EXPECT_TRUE(std::isnan(batch[4]));
  });
}

TEST(CtcLoss, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    Tensor loss;
    const Tensor logits = device.Input({kF32, {3, 4}, Lod{{0, 3}}});
    const auto expect_error = [&](const char* words, int64_t blank, double label, const Lod& lod) {
      const Tensor labels = device.Input({kI32, {1, 1}, std::vector{label}, lod});
      device.ExpectError({words}, [&] {
        Loss({.blank = blank})(device.context(), {logits, labels}, &loss);
      });
    };
    expect_error("got 4", 0, 4, Lod{{0, 1}});
    expect_error("not the blank", 2, 2, Lod{{0, 1}});
    expect_error("blank must", 4, 1, Lod{{0, 1}});
    expect_error("as many sequences", 0, 1, Lod{{0, 1, 1}});
    const Tensor length = device.Input({kI32, {1}, std::vector{3.0}});
    device.ExpectError({"length must"}, [&] {
      Loss()(device.context(),
             {device.Input({kF32, {3, 1, 4}}), device.Input({kI32, {1, 2}}), &length, &length},
             &loss);
    });
  });
}

}  // namespace
}  // namespace scull::test
