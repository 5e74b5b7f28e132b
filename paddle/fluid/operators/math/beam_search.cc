#include "paddle/fluid/operators/math/beam_search.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "paddle/fluid/operators/math/detail/beam_search.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/jit/beam_search_kernels.h"

namespace scull::math {
namespace {

using detail::BeamCandidate;

// One level of `lod`, as offsets of rows.
Offsets RowOffsets(const Lod& lod, int level, Scratch& scratch) {
  const std::span<int64_t> offsets = scratch.TakeHost<int64_t>(std::ssize(lod[level]));
  std::copy(lod[level].begin(), lod[level].end(), offsets.begin());
  for (int inner = level + 1; inner < lod.levels(); ++inner) {
    for (int64_t& offset : offsets) offset = lod[inner][offset];
  }
  return offsets;
}

constexpr auto kByRank = [](const auto& a, const auto& b) { return a.Outranks(b); };

// The best `capacity` candidates so far, in a heap with the worst of them on top.
template <typename T>
struct Beam {
  bool full() const { return size == capacity; }
  const BeamCandidate<T>& worst() const { return items[0]; }

  void Offer(const BeamCandidate<T>& candidate) {
    if (full()) {
      if (!candidate.Outranks(worst())) return;
      std::pop_heap(items, items + size--, kByRank);
    }
    items[size++] = candidate;
    std::push_heap(items, items + size, kByRank);
  }

  BeamCandidate<T>* items;
  int64_t capacity;
  int64_t size;
};

template <typename T>
class CpuSearch {
 public:
  CpuSearch(const CpuContext& context, const detail::BeamStep<T>& step)
      : step_(step), kernels_(jit::Get<jit::BeamSearchKernels<T>>(context)) {}

  void OfferCandidates(int32_t prefix, Beam<T>& beam) const {
    if (step_.Finished(prefix)) return beam.Offer({step_.PreScore(prefix), prefix, 0});
    for (int64_t column = 0; column < width(); ++column) {
      if (beam.full()) column = NextContender(prefix, column, beam.worst().score);
      if (column < width()) beam.Offer(At(prefix, column));
    }
  }

  // Applies the last tie rule, drops a source that has ended, and sorts into the outputs' order.
  void Finish(Beam<T>& beam) const {
    BeamCandidate<T>* const items = beam.items;
    std::sort_heap(items, items + beam.size, kByRank);
    if (step_.AllFinished(items, beam.size)) {
      beam.size = 0;
      return;
    }
    BeamCandidate<T>& last = items[beam.size - 1];
    for (int64_t column = step_.FirstTieColumn(items, beam.size); column < width(); ++column) {
      column = NextContender(last.prefix, column, last.score);
      if (column < width() && At(last.prefix, column).score == last.score) {
        last = At(last.prefix, column);
      }
    }
    std::sort(items, items + beam.size, [](const auto& a, const auto& b) {
      return a.prefix != b.prefix ? a.prefix < b.prefix : a.Outranks(b);
    });
  }

 private:
  using Limits = std::numeric_limits<T>;

  int64_t width() const { return step_.scores.columns; }

  BeamCandidate<T> At(int32_t prefix, int64_t column) const {
    return {step_.ScoreOf(prefix, step_.scores[prefix][column]), prefix,
            static_cast<int32_t>(column)};
  }

  // The first column from `begin` on that might score `bar` or more. Probabilities are compared
  // with the bar's exponential, lowered past any rounding error, so few need their logarithm.
  int64_t NextContender(int32_t prefix, int64_t begin, T bar) const {
    const T* row = step_.scores[prefix];
    if (step_.options.accumulated) {
      return kernels_.find_outside(row, begin, width(), -Limits::infinity(), bar);
    }
    const T gap = bar - step_.PreScore(prefix);
    const T slack = 4 * Limits::epsilon() * (1 + std::abs(bar) + std::abs(gap));
    const T least = std::exp(std::isinf(gap) ? gap : gap - slack);
    return kernels_.find_outside(row, begin, width(), 0, least);
  }

  const detail::BeamStep<T>& step_;
  const jit::BeamSearchKernels<T>& kernels_;
};

template <typename T>
void SearchOnCpu(const CpuContext& context, const detail::BeamArguments& arguments) {
  const auto step = detail::BeamStep<T>::Of(arguments);
  const CpuSearch<T> search(context, step);
  const Offsets sources = arguments.sources;
  const int64_t source_count = std::ssize(sources) - 1;
  const int64_t prefixes = step.scores.rows;

  // A beam that starts at one prefix grows into the slots of those that it goes on to search.
  Scratch scratch(context);
  auto* const slots = scratch.Take<BeamCandidate<T>>(prefixes * step.slots);
  auto* const beams = scratch.Take<Beam<T>>(prefixes);
  for (int64_t p = 0; p < prefixes; ++p) {
    beams[p] = {slots + p * step.slots, step.options.beam_size, 0};
  }

  // Threads divide the prefixes. Those of one source and one range share a beam, and so its bar.
  context.ParallelFor(prefixes, step.scores.columns, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin, p = begin; first < end; first = p) {
      const int64_t last = std::min(end, *std::upper_bound(sources.begin(), sources.end(), first));
      Beam<T> beam = beams[first];
      for (; p < last; ++p) search.OfferCandidates(static_cast<int32_t>(p), beam);
      beams[first] = beam;
    }
  });

  const std::span<int64_t> children = scratch.TakeHost<int64_t>(prefixes + 1);
  std::fill(children.begin(), children.end(), 0);
  const int64_t finish_cost = step.scores.columns / 8 + 64 * step.slots;
  context.ParallelFor(source_count, finish_cost, [&](int64_t begin, int64_t end) {
    for (int64_t s = begin; s < end; ++s) {
      if (sources[s] == sources[s + 1]) continue;
      Beam<T>& beam = beams[sources[s]];
      for (int64_t p = sources[s] + 1; p < sources[s + 1]; ++p) {
        for (int64_t i = 0; i < beams[p].size; ++i) beam.Offer(beams[p].items[i]);
        beams[p].size = 0;
      }
      search.Finish(beam);
      for (int64_t i = 0; i < beam.size; ++i) ++children[beam.items[i].prefix + 1];
    }
  });
  std::partial_sum(children.begin(), children.end(), children.begin());

  arguments.shape_outputs(children);
  const auto selection = detail::BeamSelection<T>::Of(arguments);
  for (int64_t p = 0; p < prefixes; ++p) {
    for (int64_t i = 0; i < beams[p].size; ++i) {
      selection.Write(children[p] + i, step, beams[p].items[i]);
    }
  }
}

}  // namespace

template <typename Context>
void BeamSearchFunctor<Context>::operator()(const Context& context, const Tensor& pre_ids,
                                            const Tensor& pre_scores, const Tensor* ids,
                                            const Tensor& scores, Tensor* selected_ids,
                                            Tensor* selected_scores, Tensor* parents) const {
  SCULL_ENFORCE(options_.beam_size > 0, "beam_search: beam_size must be positive, got {}",
                options_.beam_size);
  SCULL_ENFORCE(options_.level >= 0 && options_.level < scores.lod().levels(),
                "beam_search: scores must have level {} of sequence offsets (LoD), got {} level(s)",
                options_.level, scores.lod().levels());
  ArgumentCheck check(context, "beam_search");
  check.Input("scores", scores, {.strided = true})
      .FloatOrHalf()
      .Rank(2)
      .Must(std::max(scores.rows(), scores.columns()) <= std::numeric_limits<int32_t>::max(),
            "have fewer than 2^31 rows and columns");
  check.Input("ids", ids, {.strided = true}).Type(DataType::kInt64).Dims(scores.shape());
  check.Input("pre_ids", pre_ids).Type(DataType::kInt64).Numel(scores.rows());
  check.Input("pre_scores", pre_scores).Type(scores.dtype()).Numel(scores.rows());

  Scratch scratch(context);
  const Offsets sources = RowOffsets(scores.lod(), options_.level, scratch);
  const auto shape_outputs = [&](Offsets children) {
    const Offsets levels[] = {sources, children};
    const Lod lod(levels, context.host_cache());
    const int64_t rows = children.back();
    check.Output("selected_ids", selected_ids, DataType::kInt64, {rows, 1}, {.lod = lod});
    check.Output("selected_scores", selected_scores, scores.dtype(), {rows, 1}, {.lod = lod});
    check.OptionalOutput("parents", parents, DataType::kInt32, {rows});
  };
  detail::BeamSearch(context, {options_, sources, pre_ids, pre_scores, ids, scores, shape_outputs,
                               selected_ids, selected_scores, parents});
}

SCULL_INSTANTIATE_FUNCTOR(BeamSearchFunctor);

void detail::BeamSearch(const CpuContext& context, const BeamArguments& arguments) {
  VisitFloat(arguments.scores.dtype(), [&]<typename T>() { SearchOnCpu<T>(context, arguments); });
}

}  // namespace scull::math
