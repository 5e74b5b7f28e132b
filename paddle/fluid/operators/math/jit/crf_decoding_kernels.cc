// The forward pass keeps scores but no back pointers, so a pair of tags costs one add and one max.
// The backward pass then finds the predecessor of just the one tag that lies on the path.
#include "paddle/fluid/operators/math/jit/crf_decoding_kernels.h"

#include <cmath>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/crf_decoding_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

// Up to here a scalar search has less latency than a reduction across a vector.
constexpr int64_t kFewTags = 8;

// The larger of `best` and score + *steps. A sum that is NaN loses.
template <typename T>
HWY_INLINE Vec<T> Relax(Vec<T> best, Vec<T> score, const T* steps) {
  return AtLeast(best, hn::Add(score, Whole<T>().Load(steps)));
}

// One step for the kVectors vectors of tags that start at `first`.
template <int kVectors, typename T>
HWY_INLINE void Advance(Matrix<const T> from, const T* previous, const T* emission, int64_t first,
                        T* next) {
  const int64_t lanes = Lanes<T>();
  [[maybe_unused]] Vec<T> best0 = Splat<T>(-INFINITY), best1 = best0, best2 = best0, best3 = best0;
  for (int64_t i = 0; i < from.rows; ++i) {
    const Vec<T> score = hn::Set(Tag<T>(), previous[i]);
    const T* steps = from[i] + first;
    best0 = Relax(best0, score, steps);
    if constexpr (kVectors > 1) best1 = Relax(best1, score, steps + lanes);
    if constexpr (kVectors > 2) best2 = Relax(best2, score, steps + 2 * lanes);
    if constexpr (kVectors > 3) best3 = Relax(best3, score, steps + 3 * lanes);
  }
  const auto emit = [&](Vec<T> best, int64_t tag) HWY_ATTR {
    const int64_t left = from.columns - tag;
    const Vec<T> emitted = left >= lanes
                               ? Whole<T>().Load(emission + tag)
                               : Partial<T>{static_cast<size_t>(left)}.Load(emission + tag);
    Whole<T>().Store(hn::Add(best, emitted), next + tag);
  };
  emit(best0, first);
  if constexpr (kVectors > 1) emit(best1, first + lanes);
  if constexpr (kVectors > 2) emit(best2, first + 2 * lanes);
  if constexpr (kVectors > 3) emit(best3, first + 3 * lanes);
}

template <typename T>
HWY_INLINE void Step(Matrix<const T> from, const T* previous, const T* emission, T* next) {
  const int64_t lanes = Lanes<T>();
  int64_t first = 0;
  for (; from.stride - first >= 4 * lanes; first += 4 * lanes) {
    Advance<4>(from, previous, emission, first, next);
  }
  const int64_t left = from.stride - first;
  if (left == lanes) Advance<1>(from, previous, emission, first, next);
  if (left == 2 * lanes) Advance<2>(from, previous, emission, first, next);
  if (left == 3 * lanes) Advance<3>(from, previous, emission, first, next);
}

// The lowest i with the largest scores[i] + steps[i]; 0 if no sum is above -infinity.
template <typename T>
HWY_INLINE int64_t BestTag(const T* scores, const T* steps, int64_t tags) {
  if (tags <= kFewTags) {
    T best = -INFINITY;
    int64_t tag = 0;
    for (int64_t i = 0; i < tags; ++i) {
      const T sum = scores[i] + steps[i];
      tag += (i - tag) * (sum > best);  // arithmetic, since a branch here is unpredictable
      best = sum > best ? sum : best;
    }
    return tag;
  }
  const Whole<T> whole;
  Vec<T> best = Splat<T>(-INFINITY);
  for (int64_t i = 0; i < tags; i += Lanes<T>()) {
    best = Relax(best, whole.Load(scores + i), steps + i);
  }
  best = hn::MaxOfLanes(Tag<T>(), best);
  if (hn::GetLane(best) == -INFINITY) return 0;
  for (int64_t i = 0;; i += Lanes<T>()) {
    const Vec<T> sums = hn::Add(whole.Load(scores + i), whole.Load(steps + i));
    const int64_t lane = hn::FindFirstTrue(Tag<T>(), hn::Eq(sums, best));
    if (lane >= 0) return i + lane;
  }
}

template <typename T>
HWY_FLATTEN T Decode(const CrfTransitions<T>& transitions, Matrix<const T> emission, T* trellis,
                     int64_t* path) {
  const Matrix<const T> from = transitions.from;
  const Matrix<T> scores{trellis, emission.rows, from.columns, from.stride};
  ForEachVector<T>(scores.columns, [&](int64_t i, auto lanes) HWY_ATTR {
    const Whole<T> whole;
    whole.Store(hn::Add(whole.Load(transitions.start + i), lanes.Load(emission[0] + i)),
                scores[0] + i);
  });
  for (int64_t t = 1; t < scores.rows; ++t) Step<T>(from, scores[t - 1], emission[t], scores[t]);

  const T* steps = transitions.end;
  for (int64_t t = scores.rows - 1; t >= 0; --t) {
    path[t] = BestTag<T>(scores[t], steps, scores.columns);
    steps = transitions.into[path[t]];
  }
  const int64_t tag = path[scores.rows - 1];
  const T score = scores[scores.rows - 1][tag] + transitions.end[tag];
  return std::isnan(score) ? -INFINITY : score;
}

template <typename T>
const CrfDecodingKernels<T>& Table() {
  static constexpr CrfDecodingKernels<T> kKernels = {Lanes<T>, Decode<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const CrfDecodingKernels<T>& CrfDecodingKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(CrfDecodingKernels, Table<T>, isa);
}

template struct CrfDecodingKernels<float>;
template struct CrfDecodingKernels<double>;

}  // namespace scull::math::jit
#endif
