#include "paddle/fluid/operators/math/ctc_loss.h"

#include <algorithm>
#include <cmath>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/ctc_loss.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/jit/cross_entropy_kernels.h"
#include "paddle/fluid/operators/math/jit/ctc_loss_kernels.h"

namespace scull::math {
namespace {

// Returns the number of sequences.
int64_t CheckInputs(ArgumentCheck& check, const CtcOptions& options, const CtcInputs& in) {
  const bool padded = in.logits_length != nullptr;
  SCULL_ENFORCE(padded == (in.label_length != nullptr),
                "ctc_loss: logits_length and label_length must be given together");
  const auto logits =
      check.Input("logits", in.logits, {.strided = true}).Float().Rank(padded ? 3 : 2);
  SCULL_ENFORCE(options.blank >= 0 && options.blank < in.logits.columns(),
                "ctc_loss: blank must be in [0, {}), got {}", in.logits.columns(), options.blank);
  const auto label = detail::IndexArrayInput(check, "label", &in.label);
  if (padded) {
    const int64_t sequences = in.logits.dim(1);
    label.Dims({sequences, -1});
    detail::IndexArrayInput(check, "logits_length", in.logits_length).Numel(sequences);
    detail::IndexArrayInput(check, "label_length", in.label_length).Numel(sequences);
    return sequences;
  }
  logits.LodLevels(1);
  label.LodLevels(1).Numel(in.label.dim(0));
  label.Must(in.label.lod().back().size() == in.logits.lod().back().size(),
             "have as many sequences as logits");
  return std::ssize(in.logits.lod().back()) - 1;
}

// What one task needs for any sequence of a call.
struct Workspace {
  // Each array of states has a margin of two on both sides.
  static constexpr int64_t kMargin = 2;

  int64_t* classes;
  Matrix<double> states;  // four rows
  double* shares;         // three rows for each step and the end; null unless for the gradient
};

int64_t Pitch(const CpuContext& context, int64_t label_length) {
  const int64_t lanes = jit::Get<jit::CtcKernels>(context).lanes();
  return RoundUp(2 * label_length + 1, lanes) + RoundUp(2 * Workspace::kMargin, lanes);
}

// One sequence's loss or gradient.
template <typename T>
class Alignment {
 public:
  Alignment(const CpuContext& context, const detail::CtcArrays<T>& arrays, int64_t sequence,
            const Workspace& workspace)
      : rows_(jit::Get<jit::CrossEntropyKernels<T>>(context)),
        kernels_(jit::Get<jit::CtcKernels>(context)),
        a_(arrays),
        i_(sequence),
        steps_(arrays.sequences.Length(sequence)),
        states_(2 * arrays.labels.Length(sequence) + 1),
        pitch_(Pitch(context, states_ / 2)),
        gradient_(arrays.dloss != nullptr),
        work_(workspace) {}

  void Run() const {
    const bool fits = Fits();
    const double loss = fits ? Forward() : a_.loss_if_too_long;
    if (!gradient_) {
      a_.out[i_][0] = static_cast<T>(loss);
      return;
    }
    if (fits) Backward();
    for (int64_t t = fits ? steps_ : 0; t < a_.sequences.Room(i_); ++t) {
      std::fill_n(a_.out[a_.sequences.Row(i_, t)], a_.out.columns, 0);
    }
  }

 private:
  // Equal neighbours need a blank between them.
  bool Fits() const {
    int64_t needed = states_ / 2;
    for (int64_t m = 1; m < states_ / 2; ++m) needed += a_.Label(i_, m) == a_.Label(i_, m - 1);
    return needed <= steps_;
  }

  double* FillStates(int64_t row, double value) const {
    std::fill_n(work_.states[row], pitch_, value);
    return work_.states[row] + Workspace::kMargin;
  }

  // Paths move by at most two states a step, so the others are not reached yet.
  int64_t Reached(int64_t t) const { return std::min(states_, 2 * t + 2); }

  Matrix<double> Shares(int64_t t) const {
    return {gradient_ ? work_.shares + 3 * t * pitch_ : nullptr, 3, Reached(t), pitch_};
  }

  // For the gradient, it leaves the softmax term in the output.
  double Forward() const {
    double* const skip = FillStates(0, -INFINITY);
    double* const emitted = FillStates(1, -INFINITY);
    double* alpha = FillStates(2, -INFINITY);
    double* next = FillStates(3, -INFINITY);
    for (int64_t s = 0; s < states_; ++s) {
      work_.classes[s] = a_.ClassOf(i_, s);
      if (a_.MaySkipInto(i_, s)) skip[s] = 0;
    }
    alpha[0] = 0;
    double normalizer = 0;
    for (int64_t t = 0; t < steps_; ++t) {
      const int64_t row = a_.sequences.Row(i_, t);
      const int64_t width = a_.logits.columns;
      const T* const x = a_.logits[row];
      T* const dx = gradient_ ? a_.out[row] : nullptr;
      const auto [shift, sum] = rows_.sum_exponentials(x, width, x[a_.blank], dx);
      if (gradient_) rows_.finish_gradient(dx, nullptr, width, 1 / sum, a_.Scale(i_));
      normalizer += std::log(sum);
      for (int64_t s = 0; s < Reached(t); ++s) emitted[s] = x[work_.classes[s]] - shift;
      kernels_.advance(alpha, skip, emitted, next, Shares(t));
      std::swap(alpha, next);
    }
    emitted[states_ - 1] = 0;
    kernels_.advance(alpha, skip, emitted, next, Shares(steps_));
    return normalizer - next[states_ - 1];
  }

  void Backward() const {
    double* const occupancy = FillStates(0, 0);
    occupancy[states_ - 1] = 1;
    for (int64_t t = steps_ - 1; t >= 0; --t) {
      kernels_.retreat(Shares(t + 1), occupancy);
      T* const dx = a_.out[a_.sequences.Row(i_, t)];
      const double scale = a_.Scale(i_);
      double blanks = occupancy[0];
      for (int64_t s = 1; s < states_; s += 2) {
        dx[work_.classes[s]] -= static_cast<T>(scale * occupancy[s]);
        blanks += occupancy[s + 1];
      }
      dx[a_.blank] -= static_cast<T>(scale * blanks);
    }
  }

  const jit::CrossEntropyKernels<T>& rows_;
  const jit::CtcKernels& kernels_;
  const detail::CtcArrays<T>& a_;
  const int64_t i_;
  const int64_t steps_;
  const int64_t states_;
  const int64_t pitch_;
  const bool gradient_;
  const Workspace& work_;
};

}  // namespace

template <typename Context>
void CtcLossFunctor<Context>::operator()(const Context& context, const CtcInputs& inputs,
                                         Tensor* loss) const {
  ArgumentCheck check(context, "ctc_loss");
  const int64_t sequences = CheckInputs(check, options_, inputs);
  check.Output("loss", loss, inputs.logits.dtype(), {sequences, 1});
  detail::CtcLoss(context, {options_, inputs, nullptr, loss});
}

template <typename Context>
void CtcLossGradFunctor<Context>::operator()(const Context& context, const CtcInputs& inputs,
                                             const Tensor& dloss, Tensor* dlogits) const {
  ArgumentCheck check(context, "ctc_loss_grad");
  const Tensor& logits = inputs.logits;
  const int64_t sequences = CheckInputs(check, options_, inputs);
  check.Input("dloss", dloss).Type(logits.dtype()).Dims({sequences, 1});
  check.Output("dlogits", dlogits, logits.dtype(), logits.shape(), {.lod = logits.lod()});
  if (sequences > 0) detail::CtcLoss(context, {options_, inputs, &dloss, dlogits});
}

SCULL_INSTANTIATE_FUNCTOR(CtcLossFunctor);
SCULL_INSTANTIATE_FUNCTOR(CtcLossGradFunctor);

void detail::CtcLoss(const CpuContext& context, const CtcCall& call) {
  Scratch scratch(context);
  VisitFloat(call.out->dtype(), [&]<typename T>() {
    const CtcArrays<T> a = call.Arrays<T>(context, scratch);
    const Offsets rows = PackedOffsets(a.sequences, "ctc_loss: logits_length", scratch);
    const Offsets labels = PackedOffsets(a.labels, "ctc_loss: label_length", scratch);
    for (int64_t i = 0; i < a.labels.count; ++i) {
      for (int64_t m = 0; m < a.labels.Length(i); ++m) {
        SCULL_ENFORCE(a.IsClass(a.Label(i, m)), kBadCtcLabelMessage, a.logits.columns,
                      a.Label(i, m));
      }
    }
    const int64_t pitch = Pitch(context, LongestSequence(labels));
    const int64_t tasks = context.ThreadsFor(rows.back() * (3 * a.logits.columns + 8 * pitch));
    const std::span<Workspace> workspaces = scratch.TakeHost<Workspace>(tasks);
    const int64_t shares = 3 * (LongestSequence(rows) + 1) * pitch;
    for (Workspace& workspace : workspaces) {
      workspace = {scratch.Take<int64_t>(pitch), TakeMatrix<double>(scratch, 4, pitch),
                   call.dloss != nullptr ? scratch.Take<double>(shares) : nullptr};
    }
    ShareOutSequences(context, rows, tasks, [&](int64_t i, int64_t task) {
      Alignment<T>(context, a, i, workspaces[task]).Run();
    });
  });
}

}  // namespace scull::math
