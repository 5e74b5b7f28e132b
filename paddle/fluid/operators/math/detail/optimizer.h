// Internal: what the devices share of optimizer.
#pragma once

#include <cmath>
#include <cstdint>

#include "paddle/fluid/platform/device_context.h"
#include "paddle/fluid/platform/gpu/host_device.h"

namespace scull::math::detail {

// One pass over a parameter. optimizer_formulas.h has the arithmetic.
enum class Formula {
  kSgd,
  kMomentum,
  kAdam,
  kAdagrad,
  kRmsprop,
  kCenteredRmsprop,
  kFtrl,
  kLambDirection,  // leaves the parameter alone, and writes r as a third state
};

// How many states a formula writes.
constexpr int StateCount(Formula formula) {
  if (formula == Formula::kSgd) return 0;
  if (formula == Formula::kMomentum || formula == Formula::kAdagrad) return 1;
  return formula == Formula::kCenteredRmsprop || formula == Formula::kLambDirection ? 3 : 2;
}

// Calls `visit.template operator()<formula>()`.
template <int kFirst = 0, typename Visitor>
void VisitFormula(Formula formula, const Visitor& visit) {
  constexpr auto kFormula = static_cast<Formula>(kFirst);
  if (formula == kFormula) return visit.template operator()<kFormula>();
  if constexpr (kFormula != Formula::kLambDirection) VisitFormula<kFirst + 1>(formula, visit);
}

// The two weights of a moving average. Each is rounded from float64 on its own, since 1 - 0.999f is
// off by one part in 10^5.
template <typename T>
struct Blend {
  T old_share;
  T new_share;
};

template <typename T>
struct Coefficients {
  T gradient_scale;
  T rate;  // with adam's bias correction
  T momentum;
  bool nesterov;
  Blend<T> mean;    // of g
  Blend<T> square;  // of g^2
  T epsilon;
  T l1;
  T l2;
  T power;
  T weight_decay;
};

// A parameter and its states, element for element.
template <typename T>
struct Updated {
  T* parameter;
  T* states[3];
};

// A pass over a [height, width] parameter. A dense gradient makes that a single row.
template <typename T>
struct OptimizerPass {
  // The coefficients with lamb's trust ratio in the rate. It reads the device's memory.
  SCULL_HOST_DEVICE Coefficients<T> Trusted() const {
    Coefficients<T> trusted = coefficients;
    if (squared_norms != nullptr && squared_norms[0] != 0 && squared_norms[1] != 0) {
      trusted.rate = static_cast<T>(trusted.rate * ::sqrt(squared_norms[0] / squared_norms[1]));
    }
    return trusted;
  }

  Formula formula;
  Coefficients<T> coefficients;
  Updated<T> arrays;
  int64_t height;
  int64_t width;
  const T* gradient;
  bool sparse;
  const int64_t* rows;  // of a sparse gradient, as MergedRows has them
  int64_t row_count;
  bool lazy;                    // leaves the other rows alone
  const double* squared_norms;  // null, or of p and r
};

// There is at least one element.
template <typename T>
void RunPass(const CpuContext& context, const OptimizerPass<T>& pass);
template <typename T>
void RunPass(const GpuContext& context, const OptimizerPass<T>& pass);

}  // namespace scull::math::detail
