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

// The largest |x|, and twice the most that the terms of one sign in a 16-bit sum add up to.
struct RowRange {
  float largest;
  float twice_load;
};

HWY_INLINE RowRange RangeOfRow(const float* x, int64_t steps) {
  const Tag<float> d;
  const Tag<int32_t> di;
  // Compared as integers, so that a NaN wins.
  const auto larger = [&](Vec<float> a, Vec<float> b) HWY_ATTR {
    return hn::BitCast(d, hn::Max(hn::BitCast(di, a), hn::BitCast(di, b)));
  };
  Vec<float> largest = hn::Zero(d);
  Vec<float> twice_load = hn::Zero(d);
  CoverSteps(steps, [&](int64_t j, auto lanes, int64_t /*seen*/) HWY_ATTR {
    for (const float* at : {x + j, x + 2 * steps + j}) {
      const auto a = lanes.Load(at), b = lanes.Load(at + steps);
      const auto c = lanes.Load(at + 4 * steps), e = lanes.Load(at + 5 * steps);
      const auto sum = hn::Add(hn::Add(a, b), hn::Add(c, e));
      const auto size = hn::Add(hn::Add(hn::Abs(a), hn::Abs(b)), hn::Add(hn::Abs(c), hn::Abs(e)));
      twice_load = larger(twice_load, hn::Add(size, hn::Abs(sum)));
      largest =
          larger(largest, larger(larger(hn::Abs(a), hn::Abs(b)), larger(hn::Abs(c), hn::Abs(e))));
    }
  });
  const auto reduce = [&](Vec<float> v) HWY_ATTR {
    return std::bit_cast<float>(hn::GetLane(hn::MaxOfLanes(di, hn::BitCast(di, v))));
  };
  return {reduce(largest), reduce(twice_load)};
}

// The integer that the largest |x| becomes. Terms of one sign may add up to 128, of which rounding
// can take 2. Four times 32 is always safe.
HWY_INLINE float LevelsOf(const RowRange& range) {
  const float fitting = 2 * 126 * (range.largest / range.twice_load);
  return fitting > 32 ? static_cast<float>(static_cast<int>(fitting)) : 32;
}

// `x` has kSegments * steps elements. If one is not finite, the scale is NaN.
HWY_INLINE void QuantizeSegments(const float* x, int64_t steps, detail::int8::Row& row) {
  // Below this, the scale's inverse would overflow.
  constexpr float kTiny = 0x1p-119F;
  const RowRange range = RangeOfRow(x, steps);
  const float levels = LevelsOf(range);
  const bool finite = std::isfinite(range.largest);
  if (!finite || range.largest < kTiny) {
    std::fill_n(row.front, steps, 0);
    std::fill_n(row.back, steps, 0);
    row.scale = finite ? 0 : NAN;
    row.start = 0;
    return;
  }

  const Tag<int32_t> di;
  const Vec<float> inverse = hn::Set(Tag<float>(), levels / range.largest);
  const Vec<int32_t> low_byte = hn::Set(di, 0xff);
  Vec<int32_t> total = hn::Zero(di);
  CoverSteps(steps, [&](int64_t j, auto lanes, int64_t seen) HWY_ATTR {
    Vec<int32_t> sum = hn::Zero(di);
    const auto byte = [&](int64_t segment) HWY_ATTR {
      const auto value = hn::NearestInt(hn::Mul(lanes.Load(x + segment * steps + j), inverse));
      sum = hn::Add(sum, value);
      return hn::And(value, low_byte);
    };
    const auto word = [&](int64_t first) HWY_ATTR {
      return hn::Or(hn::Or(byte(first), hn::ShiftLeft<8>(byte(first + 1))),
                    hn::Or(hn::ShiftLeft<16>(byte(first + 2)), hn::ShiftLeft<24>(byte(first + 3))));
    };
    hn::StoreU(word(0), di, row.front + j);
    hn::StoreU(word(4), di, row.back + j);
    total = hn::Add(total, hn::IfThenZeroElse(hn::FirstN(di, seen), sum));
  });
  row.scale = range.largest / levels;
  row.start = -detail::int8::kWeightOffset * hn::GetLane(hn::SumOfLanes(di, total));
}

// `depth` is at most kBlockDepth.
HWY_NOINLINE inline void QuantizeRow(const float* x, int64_t depth, detail::int8::Row& row) {
  const int64_t steps = detail::int8::Steps(depth);
  float padded[detail::int8::kBlockDepth];
  if (depth % detail::int8::kSegments != 0) {
    std::fill(std::copy_n(x, depth, padded), padded + steps * detail::int8::kSegments, 0);
    x = padded;
  }
  QuantizeSegments(x, steps, row);
}

}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
