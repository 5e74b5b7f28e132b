// Internal: quantises a row of activations, as detail/int8_layout.h describes.
#if defined(SCULL_JIT_INT8_ROW_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef SCULL_JIT_INT8_ROW_INL_H_
#undef SCULL_JIT_INT8_ROW_INL_H_
#else
#define SCULL_JIT_INT8_ROW_INL_H_
#endif

#include <algorithm>
#include <bit>
#include <cmath>

#include "paddle/fluid/operators/math/detail/int8_layout.h"
#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {

// Calls `body(j, lanes, seen)` for vectors that cover `steps`. The last may overlap the one before,
// whose `seen` first lanes it then repeats: that is cheaper than a Partial where there are no
// masks.
template <typename Body>
HWY_INLINE void CoverSteps(int64_t steps, const Body& body) {
  const int64_t lanes = Lanes<float>();
  if (steps < lanes) return body(0, Partial<float>{static_cast<size_t>(steps)}, 0);
  for (int64_t next = 0; next < steps; next += lanes) {
    const int64_t j = std::min(next, steps - lanes);
    body(j, Whole<float>(), next - j);
  }
}

template <typename V>
HWY_INLINE V Unseen(int64_t seen, V v) {
  return seen == 0 ? v : hn::IfThenZeroElse(hn::FirstN(hn::DFromV<V>(), seen), v);
}

// How a row is to be quantised.
struct RowScale {
  float largest;  // magnitude
  float levels;   // the integer that it becomes
  float total;    // of the magnitudes

  float OutlierLimit(int64_t depth) const {
    return total * (detail::int8::kOutlierRatio / static_cast<float>(depth));
  }
};

// `x` has kSegments * steps elements.
HWY_INLINE RowScale ScaleOf(const float* x, int64_t steps) {
  const Tag<float> d;
  const Tag<int32_t> di;
  // Compared as integers, so that a NaN wins.
  const auto larger = [&](Vec<float> a, Vec<float> b) HWY_ATTR {
    return hn::BitCast(d, hn::Max(hn::BitCast(di, a), hn::BitCast(di, b)));
  };
  Vec<float> largest = hn::Zero(d);
  Vec<float> total = hn::Zero(d);
  // Twice the most that the terms of one sign in a 16-bit sum add up to.
  Vec<float> twice_load = hn::Zero(d);
  CoverSteps(steps, [&](int64_t j, auto lanes, int64_t seen) HWY_ATTR {
    const auto group = [&](const float* at) HWY_ATTR {
      const auto a = lanes.Load(at), b = lanes.Load(at + steps);
      const auto c = lanes.Load(at + 4 * steps), e = lanes.Load(at + 5 * steps);
      const auto sum = hn::Add(hn::Add(a, b), hn::Add(c, e));
      const auto size = hn::Add(hn::Add(hn::Abs(a), hn::Abs(b)), hn::Add(hn::Abs(c), hn::Abs(e)));
      twice_load = larger(twice_load, hn::Add(size, hn::Abs(sum)));
      largest =
          larger(largest, larger(larger(hn::Abs(a), hn::Abs(b)), larger(hn::Abs(c), hn::Abs(e))));
      return size;
    };
    const auto size = hn::Add(group(x + j), group(x + 2 * steps + j));
    total = hn::Add(total, Unseen(seen, size));
  });
  const auto reduce = [&](Vec<float> v) HWY_ATTR {
    return hn::BitCast(d, hn::MaxOfLanes(di, hn::BitCast(di, v)));
  };
  largest = reduce(largest);

  // Terms of one sign may add up to 128, of which rounding can take 2. Four times 32 always fits.
  // With vectors, no branch depends on the data.
  const auto fitting =
      hn::Floor(hn::Mul(Splat<float>(2 * 126), hn::Div(largest, reduce(twice_load))));
  const auto safe = Splat<float>(32);
  return {hn::GetLane(largest), hn::GetLane(hn::IfThenElse(hn::Gt(fitting, safe), fitting, safe)),
          hn::GetLane(hn::SumOfLanes(d, total))};
}

// If an element is not finite, the row's scale is NaN.
HWY_INLINE void Round(const float* x, int64_t steps, const RowScale& scale,
                      detail::int8::Row& row) {
  // Below this, the scale's inverse would overflow.
  constexpr float kTiny = 0x1p-119F;
  const bool finite = std::isfinite(scale.largest);
  if (!finite || scale.largest < kTiny) [[unlikely]] {
    std::fill_n(row.front, steps, 0);
    std::fill_n(row.back, steps, 0);
    row.scale = finite ? 0 : NAN;
    row.start = 0;
    return;
  }

  const Tag<int32_t> di;
  const Vec<float> inverse = hn::Set(Tag<float>(), scale.levels / scale.largest);
  // Adding this rounds to an integer, and leaves that plus 128 in the lowest byte of the bits.
  constexpr float kShifter = 0x1p23F + 128;
  constexpr auto kShifterBits = std::bit_cast<uint32_t>(kShifter);
  const auto bits = [&](uint32_t value)
                        HWY_ATTR { return hn::Set(di, static_cast<int32_t>(value)); };
  Vec<int32_t> total = hn::Zero(di);
  CoverSteps(steps, [&](int64_t j, auto lanes, int64_t seen) HWY_ATTR {
    const auto byte = [&](int64_t segment) HWY_ATTR {
      return hn::BitCast(
          di, hn::MulAdd(lanes.Load(x + segment * steps + j), inverse, Splat<float>(kShifter)));
    };
    const auto pack = [&](int64_t first, int32_t* words) HWY_ATTR {
      const auto a = byte(first), b = byte(first + 1), c = byte(first + 2), e = byte(first + 3);
      const auto word = hn::Add(hn::Add(a, hn::ShiftLeft<8>(b)),
                                hn::Add(hn::ShiftLeft<16>(c), hn::ShiftLeft<24>(e)));
      hn::StoreU(hn::Xor(hn::Sub(word, bits(kShifterBits - 128)), bits(0x80808080)), di, words + j);
      return hn::Add(hn::Add(a, b), hn::Add(c, e));
    };
    const auto sum = hn::Add(pack(0, row.front), pack(4, row.back));
    total = hn::Add(total, Unseen(seen, hn::Sub(sum, bits(8 * kShifterBits))));
  });
  row.scale = scale.largest / scale.levels;
  row.start = -detail::int8::kWeightOffset * hn::GetLane(hn::SumOfLanes(di, total));
}

// Lists the elements above `limit`, or none if they are too many.
HWY_INLINE void FindOutliers(const float* x, int64_t depth, float limit, detail::int8::Row& row) {
  const Tag<float> d;
  int count = 0;
  ForEachVector<float>(depth, [&](int64_t first, auto lanes) HWY_ATTR {
    if (hn::AllFalse(d, hn::Gt(hn::Abs(lanes.Load(x + first)), hn::Set(d, limit)))) return;
    for (int64_t k = first; k < std::min(first + Lanes<float>(), depth); ++k) {
      if (std::abs(x[k]) > limit && count++ < detail::int8::kMostOutliers)
        row.outlier_indices[count - 1] = static_cast<int32_t>(k);
    }
  });
  row.outliers = count <= detail::int8::kMostOutliers ? count : 0;
}

// For a row that needs padding, or has outliers to leave out.
HWY_NOINLINE HWY_FLATTEN inline void QuantizeCopy(const float* x, int64_t depth,
                                                  detail::int8::Row& row) {
  const int64_t steps = detail::int8::Steps(depth);
  alignas(64) float copy[detail::int8::kBlockDepth];
  std::fill(std::copy_n(x, depth, copy), copy + steps * detail::int8::kSegments, 0);
  RowScale scale = ScaleOf(copy, steps);
  if (scale.largest > scale.OutlierLimit(depth)) {
    FindOutliers(copy, depth, scale.OutlierLimit(depth), row);
    for (int i = 0; i < row.outliers; ++i) copy[row.outlier_indices[i]] = 0;
    scale = ScaleOf(copy, steps);
  }
  Round(copy, steps, scale, row);
}

// `depth` is at most kBlockDepth, and `count` at most 8. Returns whether there are outliers.
HWY_NOINLINE HWY_FLATTEN inline bool QuantizeRows(const float* const* x, int64_t count,
                                                  int64_t depth, detail::int8::Row* rows) {
  const int64_t steps = detail::int8::Steps(depth);
  const bool even = depth % detail::int8::kSegments == 0;
  // A scale ends a long chain of dependent instructions, so all are begun before any is used.
  RowScale scales[8];
  for (int64_t i = 0; even && i < count; ++i) scales[i] = ScaleOf(x[i], steps);
  bool outliers = false;
  for (int64_t i = 0; i < count; ++i) {
    rows[i].outliers = 0;
    if (even && !(scales[i].largest > scales[i].OutlierLimit(depth))) {
      Round(x[i], steps, scales[i], rows[i]);
    } else {
      QuantizeCopy(x[i], depth, rows[i]);
      outliers |= rows[i].outliers > 0;
    }
  }
  return outliers;
}

}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
