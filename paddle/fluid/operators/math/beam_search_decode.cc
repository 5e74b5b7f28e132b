#include "paddle/fluid/operators/math/beam_search_decode.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "paddle/fluid/framework/argument_check.h"

namespace scull::math {
namespace {

void CheckSteps(const DeviceContext& context, std::span<const Tensor> ids,
                std::span<const Tensor> scores) {
  SCULL_ENFORCE(!ids.empty() && ids.size() == scores.size(),
                "beam_search_decode: expected ids and scores for one or more steps, got {} and {}",
                ids.size(), scores.size());
  for (size_t step = 0; step < ids.size(); ++step) {
    ArgumentCheck check(context, "beam_search_decode");
    const auto step_ids = check.Input("ids", ids[step], {.host = true});
    step_ids.Type(DataType::kInt64).LodLevels(2).Numel(ids[step].dim(0));
    step_ids
        .Must(ids[step].lod()[0].size() == ids[0].lod()[0].size(),
              "have as many sources in each step")
        .Must(step == 0 || ids[step].lod()[0].back() == ids[step - 1].numel(),
              "have a prefix for each row of the step before");
    check.Input("scores", scores[step], {.host = true})
        .Float()
        .Type(scores[0].dtype())
        .Numel(ids[step].numel())
        .Must(scores[step].place().is_cpu() && ids[step].place().is_cpu(),
              "be on the host, as the ids must");
  }
}

int64_t FirstRow(const Lod& lod, int64_t source) { return lod[1][lod[0][source]]; }

int64_t Parent(const Lod& lod, int64_t row) {
  return std::upper_bound(lod[1].begin(), lod[1].end(), row) - lod[1].begin() - 1;
}

template <typename T>
struct Sentences {
  // Appends the hypothesis that ends in `row` of the last of these steps.
  void Trace(std::span<const Tensor> step_ids, std::span<const Tensor> step_scores, int64_t row,
             int64_t end_id) {
    const int64_t start = std::ssize(ids);
    for (size_t step = step_ids.size(); step-- > 0; row = Parent(step_ids[step].lod(), row)) {
      const int64_t id = step_ids[step].data<int64_t>()[row];
      if (id == end_id && std::ssize(ids) == start + 1 && ids.back() == end_id) continue;
      ids.push_back(id);
      scores.push_back(step_scores[step].data<T>()[row]);
    }
    std::reverse(ids.begin() + start, ids.end());
    std::reverse(scores.begin() + start, scores.end());
    token_offsets.push_back(std::ssize(ids));
  }

  std::vector<int64_t> ids;
  std::vector<T> scores;
  std::vector<int64_t> hypothesis_offsets = {0};
  std::vector<int64_t> token_offsets = {0};
};

template <typename T>
Sentences<T> Decode(std::span<const Tensor> ids, std::span<const Tensor> scores, int64_t end_id) {
  Sentences<T> sentences;
  for (int64_t source = 0; source + 1 < std::ssize(ids[0].lod()[0]); ++source) {
    const auto row_count = [&](const Tensor& step) {
      return FirstRow(step.lod(), source + 1) - FirstRow(step.lod(), source);
    };
    size_t last = ids.size() - 1;
    while (last > 0 && row_count(ids[last]) == 0) --last;

    std::vector<int64_t> rows(row_count(ids[last]));
    std::iota(rows.begin(), rows.end(), FirstRow(ids[last].lod(), source));
    const T* const score = scores[last].data<T>();
    std::stable_sort(rows.begin(), rows.end(), [&](int64_t a, int64_t b) {
      return score[a] > score[b] || (std::isnan(score[b]) && !std::isnan(score[a]));
    });
    for (const int64_t row : rows) sentences.Trace(ids.first(last + 1), scores, row, end_id);
    sentences.hypothesis_offsets.push_back(std::ssize(sentences.token_offsets) - 1);
  }
  return sentences;
}

}  // namespace

void BeamSearchDecode(const DeviceContext& context, std::span<const Tensor> ids,
                      std::span<const Tensor> scores, int64_t end_id, Tensor* sentence_ids,
                      Tensor* sentence_scores) {
  CheckSteps(context, ids, scores);
  VisitFloat(scores[0].dtype(), [&]<typename T>() {
    const Sentences<T> sentences = Decode<T>(ids, scores, end_id);
    const Offsets levels[] = {sentences.hypothesis_offsets, sentences.token_offsets};
    const Lod lod(levels, context.host_cache());
    const Shape shape = {std::ssize(sentences.ids)};
    Tensor::Borrow(sentences.ids.data(), shape)
        .WithLod(lod)
        .CopyTo(context, context.place(), sentence_ids);
    Tensor::Borrow(sentences.scores.data(), shape)
        .WithLod(lod)
        .CopyTo(context, context.place(), sentence_scores);
  });
}

}  // namespace scull::math
