// Each lane is a query. Both products then broadcast K and V from where they lie, any head size
// fills the vectors, and the softmax needs no reduction across lanes.
#include "paddle/fluid/operators/math/jit/attention_kernels.h"

#include <algorithm>
#include <limits>
#include <utility>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/attention_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/exp-inl.h"
#include "paddle/fluid/operators/math/jit/gemm_tile-inl.h"
#include "paddle/fluid/operators/math/jit/transposed_copy-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

// A strip of queries is this many vectors wide at most, and meets this many keys at a time.
constexpr size_t kVectors = 3;
constexpr int64_t kKeys = 64;
template <typename T>
constexpr int64_t kRows = kTileSums<T> / kVectors;

// The distance between the rows of a strip's arrays.
template <typename T>
HWY_INLINE int64_t Pitch() {
  return kVectors * Lanes<T>();
}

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
HWY_NOINLINE void Multiply(const StripProduct<T>& product, std::index_sequence<kSum...> sums) {
  for (int64_t first = 0; first < product.rows; first += kRows<T>) {
    MultiplyRows<kWidth>(product, first, sums, (static_cast<void>(kSum), hn::Zero(Tag<T>()))...);
  }
}

// The queries of one strip, and their running state.
template <typename T>
class Strip {
 public:
  static int64_t Size(int64_t head_size) {
    return RoundUp((4 + RoundUp(kKeys, kRows<T>) + 2 * RoundUp(head_size, kRows<T>)) * Pitch<T>(),
                   64);
  }

  HWY_INLINE Strip(Matrix<const T> queries, T alpha, T* workspace)
      : width_(RoundUp(queries.rows, Lanes<T>())),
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
      // Not -infinity, so that score - max is -infinity for a masked key even if all are.
      Store(Splat<T>(std::numeric_limits<T>::lowest()), max_ + q);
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
      const Vec<T> sum = Load(sum_ + q);
      Scale(out_ + q, hn::IfThenZeroElse(hn::Eq(sum, Splat<T>(0)), hn::Div(Splat<T>(1), sum)));
    }
    CopyTransposed<T>({out_, head_size_, out.rows, Pitch<T>()}, out.data, out.stride,
                      /*pad=*/false);
  }

 private:
  static HWY_INLINE Vec<T> Load(const T* from) { return Whole<T>().Load(from); }
  static HWY_INLINE void Store(Vec<T> value, T* to) { Whole<T>().Store(value, to); }

  HWY_INLINE void Run(const StripProduct<T>& product) const {
    if (width_ == Lanes<T>()) return Multiply<1>(product, std::make_index_sequence<kRows<T>>());
    if (width_ < Pitch<T>()) return Multiply<2>(product, std::make_index_sequence<2 * kRows<T>>());
    Multiply<kVectors>(product, std::make_index_sequence<kVectors * kRows<T>>());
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
      const Vec<T> power = ExpOfNonPositive(hn::Sub(Load(at), max));
      Store(power, at);
      sum = hn::Add(sum, power);
    }
    const Vec<T> decay = ExpOfNonPositive(hn::Sub(old_max, max));
    Store(max, max_ + q);
    Store(decay, decay_ + q);
    Store(hn::MulAdd(Load(sum_ + q), decay, sum), sum_ + q);
  }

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

template <typename T>
void Attend(const detail::Head<T>& head, T alpha, int64_t part, int64_t parts, T* workspace) {
  const int64_t length = head.q.rows;
  const int64_t vectors = CeilDiv(length, Lanes<T>());
  const int64_t strips = CeilDiv(vectors, kVectors);
  for (int64_t s = part; s < strips; s += parts) {
    const int64_t first = PartStart(vectors, strips, s) * Lanes<T>();
    const int64_t count = std::min(PartStart(vectors, strips, s + 1) * Lanes<T>(), length) - first;
    Strip<T> strip(head.q.Rows(first, count), alpha, workspace);
    for (int64_t key = 0; key < length; key += kKeys) {
      const int64_t keys = std::min(kKeys, length - key);
      Matrix<const T> bias;
      if (head.bias.data != nullptr) bias = head.bias.Rows(first, count).Columns(key, keys);
      strip.Absorb(head.k.Rows(key, keys), head.v.Rows(key, keys), bias, key == 0);
    }
    strip.Finish(head.out.Rows(first, count));
  }
}

template <typename T>
const AttentionKernels<T>& Table() {
  static constexpr AttentionKernels<T> kKernels = {Strip<T>::Size, Attend<T>};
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
