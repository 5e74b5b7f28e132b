#include "paddle/fluid/training/accumulator.h"

#include <utility>

#include "paddle/fluid/operators/math/elementwise.h"
#include "paddle/fluid/operators/math/math_function.h"
#include "paddle/fluid/operators/math/selected_rows_functor.h"
#include "paddle/fluid/training/on_device.h"

namespace scull::training {

void Accumulator::Start(const Outcome& outcome) {
  unit_ = outcome.weight;
  sums_.resize(outcome.gradients.size());
  merged_.resize(sums_.size());
  entries_.resize(sums_.size());
  for (size_t i = 0; i < sums_.size(); ++i) {
    const auto [dense, sparse] = outcome.gradients[i];
    SelectedRows& sum = sums_[i];
    (dense != nullptr ? *dense : sparse->value).CopyTo(context_, context_.place(), &sum.value);
    if (dense != nullptr) {
      entries_[i] = {.dense = &sum.value};
    } else {
      sum.height = sparse->height;
      sparse->rows.CopyTo(context_, context_.place(), &sum.rows);
      entries_[i] = {.sparse = &sum};
    }
  }
}

void Accumulator::Add(const Outcome& outcome) {
  const bool first = weight_ == 0;
  weight_ += outcome.weight;
  loss_ += outcome.weight * outcome.loss;
  if (first) return Start(outcome);

  OnDevice(context_, [&]<typename Context>(const Context& context) {
    const math::ScaleFunctor<Context> scale({.scale = outcome.weight / unit_});
    for (size_t i = 0; i < sums_.size(); ++i) {
      const Entry& entry = outcome.gradients[i];
      if (entry.dense != nullptr) {
        scale(context, *entry.dense, &scaled_);
        math::ElementwiseAddToFunctor<Context>()(context, scaled_, &sums_[i].value);
      } else {
        scale(context, entry.sparse->value, &scaled_);
        const SelectedRows term = {entry.sparse->height, entry.sparse->rows, scaled_};
        const SelectedRows* const terms[] = {&sums_[i], &term};
        math::MergeAddFunctor<Context>()(context, terms, &merged_[i]);
        std::swap(sums_[i], merged_[i]);
      }
    }
  });
}

Outcome Accumulator::Finish() {
  if (weight_ == 0) return {};
  if (weight_ != unit_) {
    OnDevice(context_, [&]<typename Context>(const Context& context) {
      const math::ScaleFunctor<Context> scale({.scale = unit_ / weight_});
      for (SelectedRows& sum : sums_) scale(context, sum.value, &sum.value);
    });
  }
  return {.weight = weight_, .loss = loss_ / weight_, .gradients = entries_};
}

}  // namespace scull::training
