// Each lane is a query. Both products then broadcast K and V from their rows, any head size
// fills the vectors, and the softmax needs no reduction across lanes.
#include "paddle/fluid/operators/math/jit/attention_kernels.h"

#include <algorithm>
#include <limits>
#include <utility>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/attention_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include <hwy/cache_control.h>

#include "paddle/fluid/operators/math/jit/gemm_tile-inl.h"
#include "paddle/fluid/operators/math/jit/quick_exp-inl.h"
#include "paddle/fluid/operators/math/jit/transposed_copy-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

// A strip of queries is this many vectors wide at most, and meets this many keys at a time.
constexpr size_t kVectors = 3;
constexpr int64_t kKeys = 64;
template <typename T>
constexpr int64_t kRows = kTileSums<T> / kVectors;

// Not -infinity, so that max - score is infinity for a masked key even if all are.
template <typename T>
constexpr T kLeastMax = std::numeric_limits<T>::lowest();

// The sum of a query's weights is 0 only if every key is masked.
template <typename T>
HWY_INLINE Vec<T> ReciprocalOrZero(Vec<T> sum) {
  return hn::IfThenZeroElse(hn::Eq(sum, Splat<T>(0)), hn::Div(Splat<T>(1), sum));
}

// The distance between the rows of a strip's arrays.
template <typename T>
HWY_INLINE int64_t Pitch() {
  return kVectors * Lanes<T>();
}

// A head's rows lie too far apart for the processor to foresee. So while one head is computed, the
// next is asked for a few rows at a time: more at once would only fill the queue of misses.
template <typename T>
class Lookahead {
 public:
  explicit Lookahead(const detail::Head<T>* head)
      : head_(head), rows_(head != nullptr ? head->q.rows : 0) {}

  HWY_INLINE void Step() {
    for (const int64_t end = std::min(row_ + kRowsPerStep, rows_); row_ < end; ++row_) {
      for (int64_t c = 0; c < head_->q.columns; c += kLine) {
        ToSecondLevel(head_->q[row_] + c);
        ToSecondLevel(head_->k[row_] + c);
        ToSecondLevel(head_->v[row_] + c);
        ToSecondLevel(head_->out[row_] + c);
      }
    }
  }

 private:
  static constexpr int64_t kRowsPerStep = kRows<T> / 4 + 1;
  static constexpr int64_t kLine = 64 / sizeof(T);

  static HWY_INLINE void ToSecondLevel(const T* at) { __builtin_prefetch(at, 0, 2); }

  const detail::Head<T>* head_;
  int64_t rows_;
  int64_t row_ = 0;
};

// c[i] = keep c[i] + the sum of a(i, k) b[k], where b[k] and c[i] are rows of a strip. c has room
// for whole tiles, and is not read if `keep` is null.
template <typename T>
struct StripProduct {
  const T* a;
  int64_t rows;
  int64_t row_step;
  int64_t depth;
  int64_t depth_step;
  const T* b;
  const T* keep;
  T* c;
};

// The sums are a parameter pack, because SVE allows no array of vectors.
template <size_t kWidth, typename T, size_t... kSum, typename... V>
HWY_INLINE void MultiplyRows(const StripProduct<T>& product, int64_t first,
                             std::index_sequence<kSum...>, V... sums) {
  const Tag<T> d;
  const int64_t lanes = Lanes<T>();
  const int64_t pitch = Pitch<T>();
  // Rows past the end repeat the last one.
  const int64_t at[] = {std::min<int64_t>(first + kSum / kWidth, product.rows - 1) *
                        product.row_step...};
  const T* a = product.a;
  const T* const end = product.b + product.depth * pitch;
  for (const T* b = product.b; b < end; b += pitch, a += product.depth_step) {
    ((sums = hn::MulAdd(hn::Set(d, a[at[kSum]]), hn::LoadU(d, b + kSum % kWidth * lanes), sums)),
     ...);
  }
  T* const c = product.c + first * pitch;
  if (const T* keep = product.keep; keep != nullptr) {
    ((sums = hn::MulAdd(hn::LoadU(d, keep + kSum % kWidth * lanes),
                        hn::LoadU(d, c + kSum / kWidth * pitch + kSum % kWidth * lanes), sums)),
     ...);
  }
  (hn::StoreU(sums, d, c + kSum / kWidth * pitch + kSum % kWidth * lanes), ...);
}

template <size_t kWidth, typename T, size_t... kSum>
HWY_NOINLINE void Multiply(const StripProduct<T>& product, Lookahead<T>& lookahead,
                           std::index_sequence<kSum...> sums) {
  for (int64_t first = 0; first < product.rows; first += kRows<T>) {
    lookahead.Step();
    MultiplyRows<kWidth>(product, first, sums, (static_cast<void>(kSum), hn::Zero(Tag<T>()))...);
  }
}

// The queries of one strip, and their running state.
template <typename T>
class Strip {
 public:
  static int64_t Size(int64_t head_size) {
    return (4 + RoundUp(kKeys, kRows<T>) + 2 * RoundUp(head_size, kRows<T>)) * Pitch<T>();
  }

  HWY_INLINE Strip(Matrix<const T> queries, T alpha, T* workspace, Lookahead<T>& lookahead)
      : lookahead_(lookahead),
        width_(RoundUp(queries.rows, Lanes<T>())),
        head_size_(queries.columns),
        ones_(workspace),
        max_(ones_ + Pitch<T>()),
        sum_(max_ + Pitch<T>()),
        decay_(sum_ + Pitch<T>()),
        scores_(decay_ + Pitch<T>()),
        queries_(scores_ + RoundUp(kKeys, kRows<T>) * Pitch<T>()),
        out_(queries_ + head_size_ * Pitch<T>()) {
    CopyTransposed(queries, queries_, Pitch<T>(), /*pad=*/true);
    for (int64_t q = 0; q < width_; q += Lanes<T>()) {
      Scale(queries_ + q, Splat<T>(alpha));
      Store(Splat<T>(1), ones_ + q);
      Store(Splat<T>(kLeastMax<T>), max_ + q);
      Store(Splat<T>(0), sum_ + q);
    }
  }

  // `bias` is [queries, keys], or has no data.
  HWY_INLINE void Absorb(Matrix<const T> k, Matrix<const T> v, Matrix<const T> bias, bool first) {
    const bool biased = bias.data != nullptr;
    if (biased) CopyTransposed(bias, scores_, Pitch<T>(), /*pad=*/true);
    Run({k.data, k.rows, k.stride, head_size_, 1, queries_, biased ? ones_ : nullptr, scores_});
    for (int64_t q = 0; q < width_; q += Lanes<T>()) Exponentiate(q, k.rows);
    Run({v.data, head_size_, 1, v.rows, v.stride, scores_, first ? nullptr : decay_, out_});
  }

  HWY_INLINE void Finish(Matrix<T> out) {
    for (int64_t q = 0; q < width_; q += Lanes<T>()) {
      Scale(out_ + q, ReciprocalOrZero<T>(Load(sum_ + q)));
    }
    CopyTransposed<T>({out_, head_size_, out.rows, Pitch<T>()}, out.data, out.stride,
                      /*pad=*/false);
  }

 private:
  static HWY_INLINE Vec<T> Load(const T* from) { return Whole<T>().Load(from); }
  static HWY_INLINE void Store(Vec<T> value, T* to) { Whole<T>().Store(value, to); }

  HWY_INLINE void Run(const StripProduct<T>& product) const {
    if (width_ == Lanes<T>()) return RunAt<1>(product);
    if (width_ < Pitch<T>()) return RunAt<2>(product);
    RunAt<kVectors>(product);
  }

  template <size_t kWidth>
  HWY_INLINE void RunAt(const StripProduct<T>& product) const {
    Multiply<kWidth>(product, lookahead_, std::make_index_sequence<kWidth * kRows<T>>());
  }

  // One vector of each channel.
  HWY_INLINE void Scale(T* column, Vec<T> factor) const {
    const T* const end = column + head_size_ * Pitch<T>();
    for (; column < end; column += Pitch<T>()) Store(hn::Mul(Load(column), factor), column);
  }

  // Turns a vector of each key's scores into e^(score - max), under the new maximum.
  HWY_INLINE void Exponentiate(int64_t q, int64_t keys) {
    const int64_t pitch = Pitch<T>();
    T* const top = scores_ + q;
    T* const last = top + (keys - 1) * pitch;
    const Vec<T> old_max = Load(max_ + q);
    Vec<T> max = hn::Max(old_max, Load(last));
    for (const T* at = top; at < last; at += 2 * pitch) {
      max = hn::Max(max, hn::Max(Load(at), Load(at + pitch)));
    }
    Vec<T> sum = Splat<T>(0);
    for (T* at = top; at <= last; at += pitch) {
      const Vec<T> power = Decay(hn::Sub(max, Load(at)));
      Store(power, at);
      sum = hn::Add(sum, power);
    }
    const Vec<T> decay = Decay(hn::Sub(max, old_max));
    Store(max, max_ + q);
    Store(decay, decay_ + q);
    Store(hn::MulAdd(Load(sum_ + q), decay, sum), sum_ + q);
  }

  Lookahead<T>& lookahead_;
  int64_t width_;  // the queries, padded to whole vectors
  int64_t head_size_;
  T* ones_;
  T* max_;
  T* sum_;
  T* decay_;    // what the last change of the maximum does to earlier sums
  T* scores_;   // a row for each key
  T* queries_;  // a row for each channel, times alpha
  T* out_;      // a row for each channel, not yet divided by the sum
};

// Too few queries would leave most lanes idle. Here the lanes are channels, and then keys.
template <typename T>
HWY_NOINLINE HWY_FLATTEN void AttendShort(detail::Head<T> head, T alpha, T* workspace) {
  const Tag<T> d;
  const int64_t length = head.q.rows;
  const Matrix<T> scores{workspace, length, length, Lanes<T>()};
  for (int64_t i = 0; i < length; ++i) {
    for (int64_t j = 0; j < length; ++j) {
      Vec<T> sum = hn::Zero(d);
      ForEachVector<T>(head.q.columns, [&](int64_t c, auto lanes) HWY_ATTR {
        sum = hn::MulAdd(lanes.Load(head.q[i] + c), lanes.Load(head.k[j] + c), sum);
      });
      scores[i][j] = alpha * hn::GetLane(hn::SumOfLanes(d, sum)) +
                     (head.bias.data != nullptr ? head.bias[i][j] : 0);
    }
  }
  const Partial<T> keys{static_cast<size_t>(length)};
  for (int64_t i = 0; i < length; ++i) {
    const Vec<T> row = keys.LoadOr(Splat<T>(-std::numeric_limits<T>::infinity()), scores[i]);
    const Vec<T> max = hn::MaxOfLanes(d, hn::Max(row, Splat<T>(kLeastMax<T>)));
    const Vec<T> powers = Decay(hn::Sub(max, row));
    hn::StoreU(hn::Mul(powers, ReciprocalOrZero<T>(hn::SumOfLanes(d, powers))), d, scores[i]);
  }
  for (int64_t i = 0; i < length; ++i) {
    ForEachVector<T>(head.q.columns, [&](int64_t c, auto lanes) HWY_ATTR {
      Vec<T> sum = hn::Zero(d);
      for (int64_t j = 0; j < length; ++j) {
        sum = hn::MulAdd(hn::Set(d, scores[i][j]), lanes.Load(head.v[j] + c), sum);
      }
      lanes.Store(sum, head.out[i] + c);
    });
  }
}

// A head's rows lie so far apart that they crowd into a few sets of each cache, and take a page
// each. If they will be read more than once they are copied together, and else only prefetched.
template <typename T>
HWY_NOINLINE HWY_FLATTEN Matrix<const T> Fetch(Matrix<const T> rows, bool reused, T* room) {
  for (int64_t r = 0; r < rows.rows; ++r) {
    ForEachVector<T>(rows.columns, [&](int64_t c, auto lanes) HWY_ATTR {
      if (!reused) return hwy::Prefetch(rows[r] + c);
      lanes.Store(lanes.Load(rows[r] + c), room + r * rows.columns + c);
    });
  }
  return reused ? Matrix<const T>{room, rows.rows, rows.columns, rows.columns} : rows;
}

// A strip, then K and V. Each thread's share starts on a cache line.
template <typename T>
int64_t WorkspaceSize(int64_t longest, int64_t head_size) {
  return RoundUp(Strip<T>::Size(head_size) + 2 * longest * head_size, 64);
}

template <typename T>
void Attend(const detail::Head<T>& head, const detail::Head<T>* next, T alpha, int64_t part,
            int64_t parts, T* workspace) {
  const int64_t length = head.q.rows;
  const int64_t vectors = CeilDiv(length, Lanes<T>());
  const int64_t strips = CeilDiv(vectors, kVectors);
  if (part >= strips) return;
  if (2 * length <= Lanes<T>()) return AttendShort(head, alpha, workspace);
  Lookahead<T> lookahead(next);
  const bool reused = part + parts < strips;
  T* const copies = workspace + Strip<T>::Size(head.q.columns);
  const Matrix<const T> k = Fetch(head.k, reused, copies);
  const Matrix<const T> v = Fetch(head.v, reused, copies + length * k.columns);
  for (int64_t s = part; s < strips; s += parts) {
    const int64_t first = PartStart(vectors, strips, s) * Lanes<T>();
    const int64_t count = std::min(PartStart(vectors, strips, s + 1) * Lanes<T>(), length) - first;
    Strip<T> strip(head.q.Rows(first, count), alpha, workspace, lookahead);
    for (int64_t key = 0; key < length; key += kKeys) {
      const int64_t keys = std::min(kKeys, length - key);
      Matrix<const T> bias;
      if (head.bias.data != nullptr) bias = head.bias.Rows(first, count).Columns(key, keys);
      strip.Absorb(k.Rows(key, keys), v.Rows(key, keys), bias, key == 0);
    }
    strip.Finish(head.out.Rows(first, count));
  }
}

template <typename T>
const AttentionKernels<T>& Table() {
  static constexpr AttentionKernels<T> kKernels = {WorkspaceSize<T>, Attend<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const AttentionKernels<T>& AttentionKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(AttentionKernels, Table<T>, isa);
}

template struct AttentionKernels<float>;
template struct AttentionKernels<double>;

}  // namespace scull::math::jit
#endif
