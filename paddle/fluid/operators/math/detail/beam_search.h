// Internal: what the devices share of beam_search, above all the order of candidates.
#pragma once

#include <algorithm>
#include <cmath>

#include "paddle/fluid/operators/math/beam_search.h"
#include "paddle/fluid/operators/math/detail/optional_data.h"
#include "paddle/fluid/operators/math/detail/ranking.h"
#include "paddle/fluid/platform/gpu/half.h"

namespace scull::math::detail {

// The checked arguments of one step.
struct BeamArguments {
  const BeamSearchOptions& options;
  Offsets sources;  // each source's range of prefixes
  const Tensor& pre_ids;
  const Tensor& pre_scores;
  const Tensor* ids;
  const Tensor& scores;

  // Gives the outputs their memory, once each prefix's range of selected rows is known.
  FunctionRef<void(Offsets children)> shape_outputs;
  Tensor* selected_ids;
  Tensor* selected_scores;
  Tensor* parents;
};

void BeamSearch(const CpuContext& context, const BeamArguments& arguments);
void BeamSearch(const GpuContext& context, const BeamArguments& arguments);

template <typename Score>
struct BeamCandidate {
  // A total order, so the best candidates do not depend on how the search is divided.
  SCULL_HOST_DEVICE bool Outranks(const BeamCandidate& other) const {
    if (ScoresHigher(score, other.score)) return true;
    if (ScoresHigher(other.score, score)) return false;
    return prefix != other.prefix ? prefix > other.prefix : column < other.column;
  }

  Score score;
  int32_t prefix;
  int32_t column;
};

// The inputs as a kernel reads them.
template <typename T>
struct BeamStep {
  using Score = gpu::Accumulator<T>;
  using Candidate = BeamCandidate<Score>;

  static BeamStep Of(const BeamArguments& arguments) {
    BeamStep step{};
    step.options = arguments.options;
    step.pre_ids = arguments.pre_ids.data<int64_t>();
    step.pre_scores = arguments.pre_scores.data<T>();
    if (arguments.ids != nullptr) step.ids = arguments.ids->matrix<int64_t>();
    step.scores = arguments.scores.matrix<T>();
    step.slots = std::clamp<int64_t>(step.scores.columns, 1, step.options.beam_size);
    return step;
  }

  SCULL_HOST_DEVICE bool Finished(int64_t prefix) const {
    return pre_ids[prefix] == options.end_id;
  }
  SCULL_HOST_DEVICE Score PreScore(int64_t prefix) const { return gpu::Widen(pre_scores[prefix]); }

  // The score of the candidate of a live prefix that has `value` in `scores`.
  SCULL_HOST_DEVICE Score ScoreOf(int64_t prefix, T value) const {
    return options.accumulated ? gpu::Widen(value) : PreScore(prefix) + std::log(gpu::Widen(value));
  }

  // The first column that may take the last place of a beam by rule 3 of beam_search.h; the width
  // if there is none. `beam` is in rank order.
  SCULL_HOST_DEVICE int64_t FirstTieColumn(const Candidate* beam, int64_t size) const {
    if (size < options.beam_size || Finished(beam[size - 1].prefix)) return scores.columns;
    const int32_t prefix = beam[size - 1].prefix;
    int64_t first = 0;
    for (int64_t i = 0; i < size; ++i) {
      if (beam[i].prefix > prefix) return scores.columns;
      if (beam[i].prefix == prefix && beam[i].column >= first) first = beam[i].column + 1;
    }
    return first;
  }

  SCULL_HOST_DEVICE bool AllFinished(const Candidate* beam, int64_t size) const {
    for (int64_t i = 0; i < size; ++i) {
      if (!Finished(beam[i].prefix)) return false;
    }
    return true;
  }

  BeamSearchOptions options;
  const int64_t* pre_ids;
  const T* pre_scores;
  Matrix<const int64_t> ids;
  Matrix<const T> scores;
  int64_t slots;  // the most candidates that one prefix can put into a beam
};

// The outputs as a kernel writes them.
template <typename T>
struct BeamSelection {
  static BeamSelection Of(const BeamArguments& arguments) {
    return {arguments.selected_ids->data<int64_t>(), arguments.selected_scores->data<T>(),
            DataOrNull<int32_t>(arguments.parents)};
  }

  SCULL_HOST_DEVICE void Write(int64_t row, const BeamStep<T>& step,
                               const typename BeamStep<T>::Candidate& chosen) const {
    ids[row] = step.Finished(chosen.prefix) ? step.options.end_id
               : step.ids.data != nullptr   ? step.ids[chosen.prefix][chosen.column]
                                            : chosen.column;
    scores[row] = gpu::Narrow<T>(chosen.score);
    if (parents != nullptr) parents[row] = chosen.prefix;
  }

  int64_t* ids;
  T* scores;
  int32_t* parents;
};

}  // namespace scull::math::detail
