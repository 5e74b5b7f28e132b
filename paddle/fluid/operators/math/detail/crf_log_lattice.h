// Internal: the forward-backward algorithm on logarithms, which no score can overflow. A GPU block
// runs it as a team. The CPU runs it alone, on the sequences that its faster way cannot take.
//
// A Team is groups() groups of lanes() lanes. A group takes one tag at a time, and Max and Sum
// combine a value over its lanes. Sync is a barrier for the whole team.
#pragma once

#include <limits>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/gpu/host_device.h"

namespace scull::math::detail {

// One sequence of at least one step.
template <typename Team, typename T, typename Real>
struct CrfLogLattice {
  // Fills in `arrival` and `alpha`, and returns the logarithm of the sum over all paths.
  SCULL_DEVICE double Forward() const {
    const int64_t tags = emission.columns;
    for (int64_t j = Team::group(); j < tags && Team::lane() == 0; j += Team::groups()) {
      alpha[0][j] = Real{transition[0][j]} + emission[0][j];
    }
    Team::Sync();
    double shifts = 0;
    for (int64_t t = 1; t < emission.rows; ++t) {
      Real shift = kLowest;
      for (int64_t i = Team::lane(); i < tags; i += Team::lanes()) {
        shift = alpha[t - 1][i] > shift ? alpha[t - 1][i] : shift;
      }
      shift = Team::Max(shift);
      shifts += shift;
      for (int64_t j = Team::group(); j < tags; j += Team::groups()) {
        const Real emitted = emission[t][j];
        const Real sum = LogSum(alpha[t - 1], transition[2] + j, transition.stride);
        if (Team::lane() != 0) continue;
        arrival[t][j] = sum;
        alpha[t][j] = sum - shift + emitted;
      }
      Team::Sync();
    }
    return shifts + Departure();
  }

  // After Forward: fills in `marginal`.
  SCULL_DEVICE void Backward() const {
    const int64_t tags = emission.columns;
    const int64_t last = emission.rows - 1;
    const Real departure = Departure();
    for (int64_t i = Team::group(); i < tags && Team::lane() == 0; i += Team::groups()) {
      marginal[last][i] = Team::Exp(alpha[last][i] + transition[1][i] - departure);
    }
    Team::Sync();
    for (int64_t t = last; t > 0; --t) {
      for (int64_t i = Team::group(); i < tags; i += Team::groups()) {
        Real sum = 0;
        for (int64_t j = Team::lane(); j < tags; j += Team::lanes()) sum += StepMarginal(t, i, j);
        sum = Team::Sum(sum);
        if (Team::lane() == 0) marginal[t - 1][i] = sum;
      }
      Team::Sync();
    }
  }

  // The probability that the path has tag i at step t - 1 and tag j at step t.
  SCULL_DEVICE Real StepMarginal(int64_t t, int64_t i, int64_t j) const {
    const Real share = Team::Exp(alpha[t - 1][i] + transition[2 + i][j] - arrival[t][j]);
    return marginal[t][j] == 0 ? 0 : marginal[t][j] * share;
  }

  Matrix<const T> emission;
  Matrix<const T> transition;
  Matrix<Real> alpha;    // the paths up to each tag, less a shift that keeps the row near 0
  Matrix<Real> arrival;  // the sum of the previous row of alpha with the steps into each tag
  Matrix<Real> marginal;

 private:
  // Maxima start here, so that a sum of nothing but -infinity is -infinity and not NaN.
  static constexpr Real kLowest = std::numeric_limits<Real>::lowest();

  SCULL_DEVICE Real Departure() const { return LogSum(alpha[emission.rows - 1], transition[1], 1); }

  // ln(sum(e^(scores[i] + steps[i stride]))).
  SCULL_DEVICE Real LogSum(const Real* scores, const T* steps, int64_t stride) const {
    Real max = kLowest;
    for (int64_t i = Team::lane(); i < emission.columns; i += Team::lanes()) {
      const Real score = scores[i] + steps[i * stride];
      max = score > max ? score : max;
    }
    max = Team::Max(max);
    Real sum = 0;
    for (int64_t i = Team::lane(); i < emission.columns; i += Team::lanes()) {
      sum += Team::Exp(scores[i] + steps[i * stride] - max);
    }
    return max + Team::Log(Team::Sum(sum));
  }
};

}  // namespace scull::math::detail
