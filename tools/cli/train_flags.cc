#include "tools/cli/train_flags.h"

#include <cmath>

#include "paddle/fluid/platform/contains.h"
#include "tools/cli/command.h"
#include "tools/cli/flags.h"

namespace {
constexpr scull::math::OptimizerOptions kDefaults;

// NaN stands for a number that was not given.
bool IsNumber(const char* /*flag*/, double value) { return !std::isnan(value); }
}  // namespace

DEFINE_string(loss, "", "the output whose mean is minimised");
DEFINE_string(optimizer, "", "sgd, momentum, adam, adagrad, rmsprop, ftrl or lamb");
DEFINE_double(learning_rate, NAN, "the size of a step, such as 0.001");
DEFINE_double(clip_global_norm, NAN, "a limit on the L2 norm of all gradients together");
DEFINE_string(freeze, "", "the parameters to leave alone, separated by commas; * matches anything");
DEFINE_bool(train_dropout, true, "whether dropout drops; false runs it as at inference");
DEFINE_bool(train_batch_norm, true, "whether batch norm uses each batch's statistics, and learns");
DEFINE_uint64(seed, 0, "the seed of dropout and the samplers, a whole number");

DEFINE_double(mu, NAN, "the share of its velocity that momentum keeps; it must be given");
DEFINE_bool(use_nesterov, kDefaults.use_nesterov, "whether momentum is Nesterov's");
DEFINE_double(beta1, kDefaults.beta1, "the decay of the mean gradient in adam and lamb");
DEFINE_double(beta2, kDefaults.beta2, "the decay of the mean square in adam and lamb");
DEFINE_double(epsilon, NAN, "a divisor's floor: 1e-8 in adam, 1e-6 in adagrad, rmsprop and lamb");
DEFINE_bool(lazy_mode, kDefaults.lazy_mode, "whether adam skips rows that a sparse gradient lacks");
DEFINE_double(decay, kDefaults.decay, "the decay of the mean square in rmsprop");
DEFINE_double(momentum, kDefaults.momentum, "the share of its velocity that rmsprop keeps");
DEFINE_bool(centered, kDefaults.centered, "whether rmsprop divides by the variance");
DEFINE_double(l1, kDefaults.l1, "the L1 penalty of ftrl");
DEFINE_double(l2, kDefaults.l2, "the L2 penalty of ftrl");
DEFINE_double(lr_power, kDefaults.lr_power, "the power in the learning rate of ftrl");
DEFINE_double(weight_decay, kDefaults.weight_decay, "the weight decay of lamb");

DEFINE_validator(learning_rate, IsNumber);
DEFINE_validator(clip_global_norm, IsNumber);
DEFINE_validator(mu, IsNumber);
DEFINE_validator(epsilon, IsNumber);

namespace scull::cli {
namespace {

// clang-format off
constexpr const char* kOptimizerFlags[] = {
    "mu", "use_nesterov", "beta1", "beta2", "epsilon", "lazy_mode", "decay", "momentum", "centered",
    "l1", "l2", "lr_power", "weight_decay"};
// clang-format on

// To gflags, NaN differs even from a default of NaN.
bool IsGiven(const char* flag) {
  const gflags::CommandLineFlagInfo info = gflags::GetCommandLineFlagInfoOrDie(flag);
  return !info.is_default && (info.default_value != "nan" || info.current_value != "nan");
}

std::optional<double> IfGiven(const char* flag, double value) {
  return IsGiven(flag) ? std::optional(value) : std::nullopt;
}

void RefuseFlagsOfOtherRules(math::OptimizerRule rule) {
  const std::span<const std::string_view> own = math::OptimizerOptionNames(rule);
  std::string listed;
  for (const std::string_view flag : own) listed += fmt::format(" --{}", flag);
  for (const char* flag : kOptimizerFlags) {
    SCULL_ENFORCE(!IsGiven(flag) || Contains(own, flag), "--{} is not a flag of {}, which takes{}",
                  flag, math::NameOf(rule), own.empty() ? " none" : listed);
  }
}

math::OptimizerOptions OptimizerFromFlags() {
  const math::OptimizerOptions optimizer = {.rule = math::ParseOptimizerRule(FLAGS_optimizer),
                                            .mu = IfGiven("mu", FLAGS_mu),
                                            .use_nesterov = FLAGS_use_nesterov,
                                            .beta1 = FLAGS_beta1,
                                            .beta2 = FLAGS_beta2,
                                            .epsilon = IfGiven("epsilon", FLAGS_epsilon),
                                            .lazy_mode = FLAGS_lazy_mode,
                                            .decay = FLAGS_decay,
                                            .momentum = FLAGS_momentum,
                                            .centered = FLAGS_centered,
                                            .l1 = FLAGS_l1,
                                            .l2 = FLAGS_l2,
                                            .lr_power = FLAGS_lr_power,
                                            .weight_decay = FLAGS_weight_decay};
  RefuseFlagsOfOtherRules(optimizer.rule);
  math::CheckOptimizerOptions(optimizer);
  math::CheckOptimizerStep(optimizer, {.learning_rate = FLAGS_learning_rate});
  return optimizer;
}

}  // namespace

std::vector<std::string> WithTrainerFlags(std::vector<std::string> flags) {
  flags.insert(flags.begin(), {"loss", "optimizer", "learning_rate"});
  flags.insert(flags.end(),
               {"freeze", "train_dropout", "train_batch_norm", "seed", "clip_global_norm"});
  flags.insert(flags.end(), std::begin(kOptimizerFlags), std::end(kOptimizerFlags));
  return WithModelFlags(std::move(flags));
}

TrainerOptions TrainerOptionsFromFlags() {
  if (FLAGS_loss.empty()) throw UsageError("train needs --loss=NAME, an output of the model");
  if (FLAGS_optimizer.empty()) throw UsageError("train needs --optimizer=NAME, such as adam");
  if (!IsGiven("learning_rate")) throw UsageError("train needs --learning_rate=X");
  const ModelOptions model = ModelOptionsFromFlags();
  try {
    const std::optional<double> limit = IfGiven("clip_global_norm", FLAGS_clip_global_norm);
    SCULL_ENFORCE(!limit || (*limit > 0 && std::isfinite(*limit)),
                  "--clip_global_norm must be positive and finite, got {}", *limit);
    return {.loss = FLAGS_loss,
            .optimizer = OptimizerFromFlags(),
            .learning_rate = FLAGS_learning_rate,
            .clip_global_norm = limit,
            .frozen = SplitAtCommas(FLAGS_freeze),
            .train_dropout = FLAGS_train_dropout,
            .train_batch_norm = FLAGS_train_batch_norm,
            .seed = FLAGS_seed,
            .device = model.device,
            .threads = model.threads,
            .isa = model.isa,
            .optimize = model.optimize,
            .disabled_passes = model.disabled_passes,
            .limits = model.limits};
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

}  // namespace scull::cli
