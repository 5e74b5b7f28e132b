// On probabilities, a step is the product of a vector and a matrix, and the gradient of all steps
// is one GEMM. A sequence whose probabilities underflow is done again on logarithms.
#include <algorithm>
#include <cmath>

#include "paddle/fluid/operators/math/detail/crf_log_lattice.h"
#include "paddle/fluid/operators/math/detail/linear_chain_crf.h"
#include "paddle/fluid/operators/math/detail/matmul.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/jit/linear_chain_crf_kernels.h"

namespace scull::math::detail {
namespace {

struct OneThread {
  static int64_t group() { return 0; }
  static int64_t groups() { return 1; }
  static int64_t lane() { return 0; }
  static int64_t lanes() { return 1; }
  static double Max(double value) { return value; }
  static double Sum(double value) { return value; }
  static double Exp(double value) { return std::exp(value); }
  static double Log(double value) { return std::log(value); }
  static void Sync() {}
};

template <typename T>
class Crf {
 public:
  Crf(const CpuContext& context, const CrfInputs& inputs, Scratch& scratch)
      : context_(context),
        scratch_(scratch),
        kernels_(jit::Get<jit::LinearChainCrfKernels<T>>(context)),
        in_(inputs.Arrays<T>(context, scratch)),
        offsets_(PackedOffsets(in_.sequences, "linear_chain_crf: length", scratch)),
        tags_(in_.emission.columns),
        tasks_(context.ThreadsFor(offsets_.back() * (64 + tags_ * tags_ / 4))),
        weights_(kernels_.prepare(in_.transition, scratch)) {
    for (int64_t i = 0; i < in_.sequences.count; ++i) {
      for (int64_t row = First(i); row < First(i) + Steps(i); ++row) {
        SCULL_ENFORCE(in_.IsTag(row), kBadTagMessage, tags_, in_.label[row]);
      }
    }
  }

  void Loss(T* loss) const {
    // Each task keeps only its latest two rows, on cache lines of their own.
    const Matrix<T> rows = TakeMatrix<T>(scratch_, 2 * tasks_, RoundUp(tags_, 32));
    ShareOutSequences(context_, offsets_, tasks_, [&](int64_t i, int64_t task) {
      const int64_t steps = Steps(i);
      double total = 0;
      if (steps > 0) {
        total = kernels_.forward(weights_, Emission(i), {rows[2 * task], steps, tags_, 0},
                                 {rows[2 * task + 1], steps, tags_, 0});
      }
      if (std::isnan(total)) {
        Scratch scratch(context_);
        total = Lattice(i, scratch).Forward();
      }
      const int64_t first = First(i);
      for (int64_t t = 0; t < steps; ++t) total -= in_.LabelScore(first + t, first, first + steps);
      loss[i] = static_cast<T>(total);
    });
  }

  void Gradient(const T* dloss, Matrix<T> demission, Matrix<T> dtransition) const {
    const Matrix<T> alpha = TakeMatrix<T>(scratch_, offsets_.back(), tags_);
    const Matrix<T> flow = TakeMatrix<T>(scratch_, offsets_.back(), tags_);
    bool* const underflows = scratch_.Take<bool>(in_.sequences.count);
    ShareOutSequences(context_, offsets_, tasks_, [&](int64_t i, int64_t /*task*/) {
      const int64_t steps = Steps(i);
      std::fill(demission[First(i) + steps], demission[First(i) + in_.sequences.Room(i)], 0);
      const Matrix<T> alphas = alpha.Rows(offsets_[i], steps);
      const Matrix<T> flows = flow.Rows(offsets_[i], steps);
      underflows[i] =
          steps > 0 && std::isnan(kernels_.forward(weights_, Emission(i), alphas, flows));
      if (underflows[i]) {
        std::fill_n(alphas.data, steps * tags_, 0);
        std::fill_n(flows.data, steps * tags_, 0);
      } else if (steps > 0) {
        kernels_.backward(weights_, dloss[i], alphas, flows, demission.Rows(First(i), steps));
      }
    });

    const Matrix<double> sums = TakeMatrix<double>(scratch_, tags_ + 2, tags_);
    std::fill_n(sums.data, sums.rows * tags_, 0);
    for (int64_t i = 0; i < in_.sequences.count; ++i) {
      const Matrix<T> rows = demission.Rows(First(i), Steps(i));
      if (underflows[i]) AddMarginalsFromLogarithms(i, dloss[i], rows, sums);
      if (rows.rows > 0) SubtractLabels(i, dloss[i], rows, sums);
    }
    if (dtransition.data == nullptr) return;
    if (alpha.rows > 1) AddStepMarginals(alpha, flow, dtransition.Rows(2, tags_), sums);
    std::copy_n(sums.data, sums.rows * tags_, dtransition.data);
  }

 private:
  int64_t First(int64_t i) const { return in_.sequences.Row(i); }
  int64_t Steps(int64_t i) const { return offsets_[i + 1] - offsets_[i]; }
  Matrix<const T> Emission(int64_t i) const { return in_.emission.Rows(First(i), Steps(i)); }

  CrfLogLattice<OneThread, T, double> Lattice(int64_t i, Scratch& scratch) const {
    const auto take = [&] { return TakeMatrix<double>(scratch, Steps(i), tags_); };
    return {Emission(i), in_.transition, take(), take(), take()};
  }

  void AddMarginalsFromLogarithms(int64_t i, double dloss, Matrix<T> demission,
                                  Matrix<double> sums) const {
    Scratch scratch(context_);
    const auto lattice = Lattice(i, scratch);
    lattice.Forward();
    lattice.Backward();
    for (int64_t t = 0; t < demission.rows; ++t) {
      for (int64_t to = 0; to < tags_; ++to) {
        demission[t][to] = static_cast<T>(dloss * lattice.marginal[t][to]);
        for (int64_t from = 0; from < tags_ && t > 0; ++from) {
          sums[2 + from][to] += dloss * lattice.StepMarginal(t, from, to);
        }
      }
    }
  }

  // That completes the sequence's demission, whose first and last rows are those of start and end.
  void SubtractLabels(int64_t i, T dloss, Matrix<T> demission, Matrix<double> sums) const {
    const int64_t first = First(i);
    for (int64_t t = 0; t < demission.rows; ++t) {
      const int64_t tag = in_.label[first + t];
      demission[t][tag] -= dloss;
      if (t > 0) sums[2 + in_.label[first + t - 1]][tag] -= dloss;
    }
    for (int64_t tag = 0; tag < tags_; ++tag) {
      sums[0][tag] += demission[0][tag];
      sums[1][tag] += demission[demission.rows - 1][tag];
    }
  }

  // No flow enters a sequence's first row, so the product may run across the sequences' borders.
  void AddStepMarginals(Matrix<T> alpha, Matrix<T> flow, Matrix<T> product,
                        Matrix<double> sums) const {
    Matmul<T>(context_, alpha.Rows(0, alpha.rows - 1), flow.Rows(1, alpha.rows - 1), product,
              {.transpose_a = true});
    for (int64_t from = 0; from < tags_; ++from) {
      for (int64_t to = 0; to < tags_; ++to) {
        sums[2 + from][to] += product[from][to] * weights_.from[from][to];
      }
    }
  }

  const CpuContext& context_;
  Scratch& scratch_;
  const jit::LinearChainCrfKernels<T>& kernels_;
  const CrfArrays<T> in_;
  const Offsets offsets_;
  const int64_t tags_;
  const int64_t tasks_;
  const jit::CrfWeights<T> weights_;
};

}  // namespace

void CrfLoss(const CpuContext& context, const CrfInputs& inputs, Tensor* loss) {
  Scratch scratch(context);
  VisitFloat(loss->dtype(),
             [&]<typename T>() { Crf<T>(context, inputs, scratch).Loss(loss->data<T>()); });
}

void CrfLossGrad(const CpuContext& context, const CrfInputs& inputs, const Tensor& dloss,
                 Tensor* demission, Tensor* dtransition) {
  Scratch scratch(context);
  VisitFloat(dloss.dtype(), [&]<typename T>() {
    Crf<T>(context, inputs, scratch)
        .Gradient(dloss.data<T>(), demission->matrix<T>(), MatrixOrNone<T>(dtransition));
  });
}

}  // namespace scull::math::detail
