// The rules' names, options and states.
#include <algorithm>
#include <cmath>

#include "paddle/fluid/operators/math/optimizer.h"
#include "paddle/fluid/platform/contains.h"
#include "paddle/fluid/platform/enforce.h"

namespace scull::math {
namespace {

struct RuleNames {
  std::string_view rule;
  std::string_view options[4];
  std::string_view states[3];
};

// In the order of OptimizerRule.
constexpr RuleNames kRules[] = {
    {"sgd", {}, {}},
    {"momentum", {"mu", "use_nesterov"}, {"velocity"}},
    {"adam", {"beta1", "beta2", "epsilon", "lazy_mode"}, {"moment1", "moment2"}},
    {"adagrad", {"epsilon"}, {"squared_sum"}},
    {"rmsprop", {"decay", "epsilon", "momentum", "centered"}, {"mean_square", "velocity", "mean"}},
    {"ftrl", {"l1", "l2", "lr_power"}, {"squared_sum", "linear_sum"}},
    {"lamb", {"weight_decay", "beta1", "beta2", "epsilon"}, {"moment1", "moment2"}}};

const RuleNames& NamesOf(OptimizerRule rule) {
  const auto index = static_cast<size_t>(rule);
  SCULL_ENFORCE(index < std::size(kRules), "there is no optimizer number {}", index);
  return kRules[index];
}

std::span<const std::string_view> Given(std::span<const std::string_view> names) {
  return {names.begin(), std::find(names.begin(), names.end(), "")};
}

}  // namespace

OptimizerRule ParseOptimizerRule(std::string_view name) {
  const auto* const found =
      std::find_if(std::begin(kRules), std::end(kRules),
                   [&](const RuleNames& names) { return names.rule == name; });
  SCULL_ENFORCE(
      found != std::end(kRules),
      "the optimizer must be sgd, momentum, adam, adagrad, rmsprop, ftrl or lamb, got '{}'", name);
  return static_cast<OptimizerRule>(found - kRules);
}

std::string_view NameOf(OptimizerRule rule) { return NamesOf(rule).rule; }

std::span<const std::string_view> OptimizerOptionNames(OptimizerRule rule) {
  return Given(NamesOf(rule).options);
}

std::span<const std::string_view> OptimizerStateNames(const OptimizerOptions& options) {
  const std::span<const std::string_view> names = Given(NamesOf(options.rule).states);
  return options.rule == OptimizerRule::kRmsprop && !options.centered ? names.first(2) : names;
}

double OptimizerEpsilon(const OptimizerOptions& options) {
  return options.epsilon.value_or(options.rule == OptimizerRule::kAdam ? 1e-8 : 1e-6);
}

void CheckOptimizerOptions(const OptimizerOptions& options) {
  const std::string_view rule = NameOf(options.rule);
  const auto check = [&](std::string_view name, double value, double low, double high,
                         const char* range) {
    SCULL_ENFORCE(!Contains(OptimizerOptionNames(options.rule), name) ||
                      (value >= low && value <= high && std::isfinite(value)),
                  "{}: {} must be {}, got {}", rule, name, range, value);
  };
  const auto not_negative = [&](std::string_view name, double value) {
    check(name, value, 0, INFINITY, "finite and not negative");
  };
  SCULL_ENFORCE(options.rule != OptimizerRule::kMomentum || options.mu.has_value(),
                "momentum: mu must be given, such as 0.9");
  const double below_one = std::nextafter(1.0, 0.0);
  check("beta1", options.beta1, 0, below_one, "at least 0 and below 1");
  check("beta2", options.beta2, 0, below_one, "at least 0 and below 1");
  check("mu", options.mu.value_or(0), 0, 1, "from 0 to 1");
  check("momentum", options.momentum, 0, 1, "from 0 to 1");
  check("decay", options.decay, 0, 1, "from 0 to 1");
  check("lr_power", options.lr_power, -INFINITY, 0, "finite and not positive");
  not_negative("epsilon", OptimizerEpsilon(options));
  not_negative("l1", options.l1);
  not_negative("l2", options.l2);
  not_negative("weight_decay", options.weight_decay);
}

void CheckOptimizerStep(const OptimizerOptions& options, const OptimizerStep& step) {
  const std::string_view rule = NameOf(options.rule);
  SCULL_ENFORCE(step.number >= 1, "{}: steps count from 1, got {}", rule, step.number);
  SCULL_ENFORCE(std::isfinite(step.learning_rate) && step.learning_rate >= 0,
                "{}: learning_rate must be finite and not negative, got {}", rule,
                step.learning_rate);
  SCULL_ENFORCE(options.rule != OptimizerRule::kFtrl || step.learning_rate > 0,
                "ftrl: learning_rate must be positive, got 0");
  SCULL_ENFORCE(std::isfinite(step.gradient_scale), "{}: gradient_scale must be finite, got {}",
                rule, step.gradient_scale);
}

}  // namespace scull::math
