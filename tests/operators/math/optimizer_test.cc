#include "paddle/fluid/operators/math/optimizer.h"

#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Functor = math::OptimizerFunctor<Context>;
using Options = math::OptimizerOptions;
using Rule = math::OptimizerRule;

const Options kOptions[] = {
    {.rule = Rule::kSgd},
    {.rule = Rule::kMomentum, .mu = 0.9},
    {.rule = Rule::kMomentum, .mu = 0.8, .use_nesterov = true},
    {.rule = Rule::kAdam},
    {.rule = Rule::kAdam, .beta1 = 0.5, .beta2 = 0.7, .epsilon = 0.01, .lazy_mode = true},
    {.rule = Rule::kAdagrad},
    {.rule = Rule::kRmsprop},
    {.rule = Rule::kRmsprop, .epsilon = 0.01, .decay = 0.9, .momentum = 0.5, .centered = true},
    {.rule = Rule::kFtrl},
    {.rule = Rule::kFtrl, .l1 = 0.3, .l2 = 0.2, .lr_power = -0.75},
    {.rule = Rule::kLamb, .weight_decay = 0.1}};

struct Reference {
  Reference(const Options& options, const Array& start)
      : o(options), p(start), m(p.dtype, p.shape), v(m), n(m), z(m) {}

  // Only the elements that `skipped` is false for.
  void Step(const math::OptimizerStep& step, const Array& gradient,
            const std::function<bool(int64_t)>& skipped) {
    const double lr = step.learning_rate;
    const auto t = static_cast<double>(step.number);
    const double epsilon = o.epsilon.value_or(o.rule == Rule::kAdam ? 1e-8 : 1e-6);
    Array r(p.dtype, p.shape);
    for (int64_t i = 0; i < p.size(); ++i) {
      if (skipped(i)) continue;
      const double g = gradient[i] * step.gradient_scale;
      if (o.rule == Rule::kSgd) {
        p[i] -= lr * g;
      } else if (o.rule == Rule::kMomentum) {
        const double mu = o.mu.value_or(NAN);
        v[i] = mu * v[i] + g;
        p[i] -= lr * (o.use_nesterov ? g + mu * v[i] : v[i]);
      } else if (o.rule == Rule::kAdagrad) {
        n[i] += g * g;
        p[i] -= lr * g / (std::sqrt(n[i]) + epsilon);
      } else if (o.rule == Rule::kRmsprop) {
        n[i] = o.decay * n[i] + (1 - o.decay) * g * g;
        if (o.centered) m[i] = o.decay * m[i] + (1 - o.decay) * g;
        v[i] = o.momentum * v[i] + lr * g / std::sqrt(n[i] - m[i] * m[i] + epsilon);
        p[i] -= v[i];
      } else if (o.rule == Rule::kFtrl) {
        const double before = std::pow(n[i], -o.lr_power);
        const double after = std::pow(n[i] += g * g, -o.lr_power);
        z[i] += g - (after - before) * p[i] / lr;
        p[i] = (std::copysign(o.l1, z[i]) - z[i]) / (after / lr + 2 * o.l2);
        if (std::abs(z[i]) <= o.l1) p[i] = 0;
      } else {
        m[i] = o.beta1 * m[i] + (1 - o.beta1) * g;
        v[i] = o.beta2 * v[i] + (1 - o.beta2) * g * g;
        const double direction = m[i] / (std::sqrt(v[i]) + epsilon);
        r[i] = direction + o.weight_decay * p[i];
        if (o.rule == Rule::kLamb) continue;
        p[i] -= lr * std::sqrt(1 - std::pow(o.beta2, t)) / (1 - std::pow(o.beta1, t)) * direction;
      }
    }
    if (o.rule != Rule::kLamb) return;
    const double ratio = Dot(p, p) > 0 && Dot(r, r) > 0 ? std::sqrt(Dot(p, p) / Dot(r, r)) : 1;
    for (int64_t i = 0; i < p.size(); ++i) p[i] -= lr * ratio * r[i];
  }

  void Expect(Device& device, const Tensor& parameter, const std::vector<Tensor>& state) const {
    device.Expect(parameter, p, {.relative = 16, .absolute = 16});
    const auto names = math::OptimizerStateNames(o);
    for (size_t i = 0; i < names.size(); ++i) {
      const Array& want = names[i] == "moment1" || names[i] == "mean"       ? m
                          : names[i] == "moment2" || names[i] == "velocity" ? v
                          : names[i] == "linear_sum"                        ? z
                                                                            : n;
      device.Expect(state[i], want, {.relative = 16, .absolute = 32});
    }
  }

  Options o;
  Array p, m, v, n, z;
};

math::OptimizerStep StepAt(size_t index) { return {static_cast<int64_t>(index) + 1, 0.25, 0.5}; }

void ExpectDense(const Options& options, const Array& start, const std::vector<Array>& gradients) {
  SCOPED_TRACE(math::NameOf(options.rule));
  Reference want(options, start);
  for (size_t t = 0; t < gradients.size(); ++t) {
    want.Step(StepAt(t), gradients[t], [](int64_t) { return false; });
  }
  OnEveryDevice([&](Device& device) {
    const Functor functor(options);
    Tensor parameter = device.Input(start);
    std::vector<Tensor> state = functor.InitialState(device.context(), parameter);
    for (size_t t = 0; t < gradients.size(); ++t) {
      functor(device.context(), StepAt(t), device.Input(gradients[t]), &parameter, state);
    }
    want.Expect(device, parameter, state);
  });
}

TEST(Optimizer, DenseStepsMatchReference) {
  for (const Options& options : kOptions) {
    for (const DataType dtype : kFloatTypes) {
      for (const Shape& shape : {Shape{3, 67}, Shape{}, Shape{0, 2}}) {
        Random random;
        std::vector<Array> g = {random.Values(dtype, shape), random.Values(dtype, shape),
                                random.Values(dtype, shape)};
        if (shape.numel() > 1) g[0][5] = g[1][5] = g[2][5] = g[1][9] = 0;
        ExpectDense(options, random.Values(dtype, shape), g);
      }
    }
  }
}

TEST(Optimizer, SparseStepsMatchReference) {
  constexpr int64_t kHeight = 9;
  constexpr int64_t kWidth = 19;
  const std::vector<double> rows[] = {{7, 2, 7, 0, 7}, {}, {2, 3, 8}, {5, 1}};
  for (const Options& options : kOptions) {
    SCOPED_TRACE(math::NameOf(options.rule));
    const bool lazy = options.lazy_mode || options.rule == Rule::kFtrl;
    for (const DataType dtype : kFloatTypes) {
      Random random;
      const Array start = random.Values(dtype, {kHeight, kWidth});
      Reference want(options, start);
      std::vector<Array> values(std::size(rows));
      for (size_t t = 0; t < values.size(); ++t) {
        values[t] = random.Values(dtype, {std::ssize(rows[t]), kWidth}, 0.1, 0.5);
        Array dense(dtype, start.shape);
        for (int64_t i = 0; i < values[t].size(); ++i) {
          dense(static_cast<int64_t>(rows[t][i / kWidth]), i % kWidth) += values[t][i];
        }
        want.Step(StepAt(t), dense, [&](int64_t i) { return lazy && dense[i] == 0; });
      }
      OnEveryDevice([&](Device& device) {
        const Functor functor(options);
        Tensor parameter = device.Input(start);
        std::vector<Tensor> state = functor.InitialState(device.context(), parameter);
        for (size_t t = 0; t < values.size(); ++t) {
          const SelectedRows gradient = {
              kHeight, device.Input({DataType::kInt64, {std::ssize(rows[t])}, rows[t]}),
              device.Input(values[t], /*gap=*/t == 3 ? 2 : 0)};
          functor(device.context(), StepAt(t), gradient, &parameter, state);
        }
        want.Expect(device, parameter, state);
      });
    }
  }
}

TEST(Optimizer, SpreadsNanToItsElementOrWithLambToAll) {
  Array gradient = Random(2).Values(DataType::kFloat32, {21});
  gradient[3] = NAN;
  for (const Options& options : kOptions) {
    if (options.rule != Rule::kLamb) {
      ExpectDense(options, Random().Values(DataType::kFloat32, {21}), {gradient});
    }
  }
  OnEveryDevice([&](Device& device) {
    const Functor lamb({.rule = Rule::kLamb});
    Tensor parameter = device.Input(Random().Values(DataType::kFloat32, {21}));
    std::vector<Tensor> state = lamb.InitialState(device.context(), parameter);
    lamb(device.context(), StepAt(0), device.Input(gradient), &parameter, state);
    device.Expect(parameter, {DataType::kFloat32, {21}, std::vector<double>(21, NAN)});
  });
}

TEST(Optimizer, LambTakesWholeNormsAndAZeroParameter) {
  const Array gradient = Random(2).Values(DataType::kFloat32, {4500});
  ExpectDense({.rule = Rule::kLamb}, Random().Values(DataType::kFloat32, {4500}), {gradient});
  ExpectDense({.rule = Rule::kLamb}, {DataType::kFloat32, {4500}}, {gradient});
}

TEST(Optimizer, MomentsDecayToZeroRatherThanToASubnormal) {
  const Array zeros(DataType::kFloat32, {2});
  OnEveryDevice([&](Device& device) {
    const Array tiny(DataType::kFloat32, {2}, {0x1p-126, 0x1p-140});
    Tensor parameter = device.Input(zeros);
    Tensor state[] = {device.Input(tiny), device.Input(tiny)};
    Functor({.rule = Rule::kAdam})(device.context(), StepAt(0), device.Input(zeros), &parameter,
                                   state);
    for (const Tensor& moment : state) EXPECT_EQ(device.Read(moment).values, zeros.values);
  });
}

TEST(Optimizer, CenteredRmspropSurvivesAVarianceThatRoundsBelowZero) {
  const Array gradient = Random().Values(DataType::kFloat32, {64}, 100, 1000);
  OnEveryDevice([&](Device& device) {
    const Functor rmsprop({.rule = Rule::kRmsprop, .decay = 0, .centered = true});
    Tensor parameter = device.Input(gradient);
    std::vector<Tensor> state = rmsprop.InitialState(device.context(), parameter);
    rmsprop(device.context(), StepAt(0), device.Input(gradient), &parameter, state);
    for (const double value : device.Read(parameter).values) EXPECT_TRUE(std::isfinite(value));
  });
}

TEST(Optimizer, RejectsBadOptions) {
  const auto expect = [](const char* words, const Options& options) {
    ExpectError({words}, [&] { math::CheckOptimizerOptions(options); });
  };
  expect("mu must be given", {.rule = Rule::kMomentum});
  expect("adam: beta1 must", {.rule = Rule::kAdam, .beta1 = 1});
  expect("lamb: beta2 must", {.rule = Rule::kLamb, .beta2 = NAN});
  expect("epsilon must", {.rule = Rule::kAdagrad, .epsilon = -1});
  expect("lr_power must", {.rule = Rule::kFtrl, .lr_power = 0.5});
  ExpectError({"ftrl or lamb", "'adamw'"}, [] { math::ParseOptimizerRule("adamw"); });
  ExpectError({"from 1"}, [] { math::CheckOptimizerStep({}, {.number = 0}); });
  ExpectError({"learning_rate"}, [] { math::CheckOptimizerStep({}, {.learning_rate = -1}); });
  ExpectError({"positive"}, [] { math::CheckOptimizerStep({.rule = Rule::kFtrl}, {}); });
  for (const Options& options : kOptions) {
    EXPECT_EQ(math::ParseOptimizerRule(math::NameOf(options.rule)), options.rule);
  }
}

TEST(Optimizer, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Functor adam({.rule = Rule::kAdam});
    const Array table(DataType::kFloat32, {3, 2});
    Tensor parameter = device.Input(table);
    std::vector<Tensor> state = adam.InitialState(device.context(), parameter);
    const auto expect = [&](const char* words, const auto& gradient, std::vector<Tensor> given) {
      const std::span<Tensor> states(given.data(), given.size());
      device.ExpectError({words},
                         [&] { adam(device.context(), StepAt(0), gradient, &parameter, states); });
    };
    const Tensor row = device.Input({DataType::kFloat32, {1, 2}});
    const Tensor three = device.Input({DataType::kInt64, {1}, {3}});
    expect("the gradient must", row, state);
    expect("2 state tensor", device.Input(table), {});
    expect("a state must", device.Input(table), {state[0], row});
    expect("overlap", device.Input(table), {state[0], state[0]});
    expect("overlap", parameter, state);
    expect("the parameter must", SelectedRows{4, three, row}, state);
    expect("row 3 at position 0", SelectedRows{3, three, row}, state);
  });
}

}  // namespace
}  // namespace scull::test
