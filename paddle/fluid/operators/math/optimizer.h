// Public: one step of an optimiser on one parameter, from a dense or a sparse gradient.
//
//   const OptimizerFunctor<CpuContext> adam({.rule = OptimizerRule::kAdam});
//   std::vector<Tensor> state = adam.InitialState(cpu, weight);
//   adam(cpu, {.number = 1, .learning_rate = 1e-3}, gradient, &weight, state);
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "paddle/fluid/framework/selected_rows.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// Those of Paddle 1.8. With the parameter p, its gradient g, the learning rate lr, the step t and
// the states m, v, n and z:
enum class OptimizerRule {
  kSgd,       // p -= lr g
  kMomentum,  // v = mu v + g;  p -= lr v, or with use_nesterov p -= lr (g + mu v)
  // m = beta1 m + (1 - beta1) g;  v = beta2 v + (1 - beta2) g^2;
  // p -= lr sqrt(1 - beta2^t) / (1 - beta1^t) m / (sqrt(v) + epsilon)
  kAdam,
  kAdagrad,  // n += g^2;  p -= lr g / (sqrt(n) + epsilon)
  // n = decay n + (1 - decay) g^2;  m = decay m + (1 - decay) g if centered, else 0;
  // v = momentum v + lr g / sqrt(max(n - m^2, 0) + epsilon);  p -= v
  kRmsprop,
  // With a = -lr_power and n' = n + g^2:  z += g - (n'^a - n^a) p / lr;  n = n';
  // p = (l1 sign(z) - z) / (n^a / lr + 2 l2) where |z| > l1, else 0
  kFtrl,
  // m and v as in adam;  r = m / (sqrt(v) + epsilon) + weight_decay p;  p -= lr |p| / |r| r, where
  // the norms are over the whole parameter, and their ratio is 1 if either is 0
  kLamb,
};

// "sgd", "momentum", ... An unknown name is an error that lists them.
OptimizerRule ParseOptimizerRule(std::string_view name);
std::string_view NameOf(OptimizerRule rule);

// A rule ignores the options of the others.
struct OptimizerOptions {
  OptimizerRule rule = OptimizerRule::kSgd;
  std::optional<double> mu;       // momentum, which must have it
  bool use_nesterov = false;      // momentum
  double beta1 = 0.9;             // adam, lamb
  double beta2 = 0.999;           // adam, lamb
  std::optional<double> epsilon;  // adam: 1e-8 without it; adagrad, rmsprop, lamb: 1e-6
  bool lazy_mode = false;         // adam
  double decay = 0.95;            // rmsprop
  double momentum = 0;            // rmsprop
  bool centered = false;          // rmsprop
  double l1 = 0;                  // ftrl
  double l2 = 0;                  // ftrl
  double lr_power = -0.5;         // ftrl
  double weight_decay = 0.01;     // lamb

  bool operator==(const OptimizerOptions&) const = default;
};

// The epsilon that a step uses: the given one, or else the rule's default.
double OptimizerEpsilon(const OptimizerOptions& options);

// Throws if an option that the rule uses is missing or out of range.
void CheckOptimizerOptions(const OptimizerOptions& options);
// The names of the options that the rule uses, as spelled above.
std::span<const std::string_view> OptimizerOptionNames(OptimizerRule rule);
// The names of the rule's state tensors, in the order that a step takes them: none to three.
std::span<const std::string_view> OptimizerStateNames(const OptimizerOptions& options);

struct OptimizerStep {
  int64_t number = 1;  // t, from 1
  double learning_rate = 0;
  double gradient_scale = 1;  // g is the gradient times this, so clipping needs no pass of its own
};

// Throws unless the number is from 1, the scale is finite, and the learning rate is finite and not
// negative, or for ftrl positive.
void CheckOptimizerStep(const OptimizerOptions& options, const OptimizerStep& step);

// Updates `parameter` and `state` in place, in one pass over them unless it is lamb's. They and the
// gradient are contiguous, of one shape, and all float32 or all float64. None may overlap another.
// An error in the arguments changes nothing. A NaN spreads to its own element, or with lamb to all.
// A decaying state becomes 0 once it is below the smallest normal number, where it would make every
// later step slow. Each result has the error of a few roundings of its terms.
template <typename Context>
class OptimizerFunctor {
 public:
  // Checks the options.
  explicit OptimizerFunctor(const OptimizerOptions& options = {});

  // Zeros like `parameter` on the context's device, one for each of OptimizerStateNames.
  std::vector<Tensor> InitialState(const Context& context, const Tensor& parameter) const;

  void operator()(const Context& context, const OptimizerStep& step, const Tensor& gradient,
                  Tensor* parameter, std::span<Tensor> state) const;

  // For a parameter [height, width]. Duplicate rows are summed first. With sgd, adagrad, ftrl and
  // adam's lazy_mode the other rows stay as they are, and the cost does not grow with the height.
  // Otherwise they are updated with g = 0. A row outside [0, height) is an error; a GPU reports it
  // at the next wait, and has then made the step without that row.
  void operator()(const Context& context, const OptimizerStep& step, const SelectedRows& gradient,
                  Tensor* parameter, std::span<Tensor> state) const;

 private:
  OptimizerOptions options_;
};

}  // namespace scull::math
