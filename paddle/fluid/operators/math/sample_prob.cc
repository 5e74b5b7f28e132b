#include "paddle/fluid/operators/math/sample_prob.h"

#include <algorithm>
#include <bit>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/sample_prob.h"

namespace scull::math {
namespace {

// A hash set of classes, at most half full.
class ClassSet {
 public:
  ClassSet(int64_t capacity, Scratch& scratch)
      : slots_(scratch.TakeHost<int64_t>(
            static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * capacity))))) {
    std::fill(slots_.begin(), slots_.end(), kEmpty);
  }

  // False if it was there already.
  bool Insert(int64_t k) {
    constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    size_t slot = ToIntegerBelow(static_cast<uint64_t>(k) * kGoldenRatio, slots_.size());
    for (; slots_[slot] != kEmpty; slot = (slot + 1) & (slots_.size() - 1)) {
      if (slots_[slot] == k) return false;
    }
    slots_[slot] = k;
    return true;
  }

 private:
  static constexpr int64_t kEmpty = -1;

  std::span<int64_t> slots_;
};

// Returns the number of tries.
int64_t DrawDistinct(const Sampler& sampler, const RandomStream& stream, std::span<int64_t> draws,
                     Scratch& scratch) {
  const int64_t count = std::ssize(draws);
  const int64_t patience = (int64_t{1} << 20) + 1024 * count;
  ClassSet seen(count, scratch);
  int64_t tries = 0;
  for (int64_t found = 0; found < count; ++tries) {
    SCULL_ENFORCE(tries < patience, "sample_prob: {} tries gave only {} of {} distinct classes",
                  tries, found, count);
    const int64_t k = sampler.Sample(stream[tries]);
    SCULL_ENFORCE(sampler.Covers(k), "sample_prob: the alias {} is outside 0 to {}", k,
                  sampler.range());
    if (seen.Insert(k)) draws[found++] = k;
  }
  return tries;
}

}  // namespace

template <typename Context>
void SampleWithProbFunctor<Context>::operator()(const Context& context, const Sampler& sampler,
                                                Generator& generator, const Tensor& labels,
                                                Tensor* samples, Tensor* probabilities) const {
  const int64_t count = options_.count;
  SCULL_ENFORCE(count >= 0 && count <= sampler.range() + 1,
                "sample_prob: cannot draw {} distinct classes from 0 to {}", count,
                sampler.range());
  ArgumentCheck check(context, "sample_prob");
  check.Input("labels", labels).Type(DataType::kInt64).Rank(2);
  const Shape shape = {labels.dim(0), labels.dim(1) + count};
  check.Output("samples", samples, DataType::kInt64, shape);
  check.Output("probabilities", probabilities, options_.dtype, shape);

  Scratch scratch(context);
  const std::span<int64_t> draws = scratch.TakeHost<int64_t>(count);
  const detail::Inclusion inclusion = {
      count, DrawDistinct(sampler, generator.NextStream(), draws, scratch)};
  const std::span<double> chances = scratch.TakeHost<double>(count);
  for (int64_t i = 0; i < count; ++i) chances[i] = inclusion(sampler.Probability(draws[i]));
  VisitFloat(options_.dtype, [&]<typename T>() {
    detail::ForEachItem(
        context, {shape[0], shape[1]}, 4,
        detail::ListSamples<T>{sampler.Upload(scratch), inclusion, labels.matrix<int64_t>(),
                               scratch.Upload(draws), scratch.Upload(chances),
                               samples->data<int64_t>(), probabilities->data<T>()});
  });
}

SCULL_INSTANTIATE_FUNCTOR(SampleWithProbFunctor);

}  // namespace scull::math
