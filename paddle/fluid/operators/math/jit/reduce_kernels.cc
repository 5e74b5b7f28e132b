#include "paddle/fluid/operators/math/jit/reduce_kernels.h"

#include <algorithm>
#include <cmath>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/reduce_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

// The smallest is the largest once this has flipped the signs.
HWY_INLINE Vec<float> SignFlip(bool smallest) { return Splat<float>(smallest ? -0.0 : 0.0); }

float Extreme(bool smallest, const float* x, int64_t count) {
  const Tag<float> tag;
  const int64_t step = Lanes<float>();
  const Vec<float> flip = SignFlip(smallest);
  const Vec<float> lowest = Splat<float>(-INFINITY);
  // What Max makes of a NaN differs by target, so those are noted apart.
  Vec<float> best = lowest;
  auto nans = hn::IsNaN(lowest);
  int64_t done = 0;
  for (; done + 2 * step <= count; done += 2 * step) {
    const Vec<float> a = hn::Xor(hn::LoadU(tag, x + done), flip);
    const Vec<float> b = hn::Xor(hn::LoadU(tag, x + done + step), flip);
    best = hn::Max(best, hn::Max(a, b));
    nans = hn::Or(nans, hn::Or(hn::IsNaN(a), hn::IsNaN(b)));
  }
  ForEachVector<float>(count - done, [&](int64_t i, auto lanes) HWY_ATTR {
    const Vec<float> value = lanes.KeepOr(lowest, hn::Xor(lanes.Load(x + done + i), flip));
    best = hn::Max(best, value);
    nans = hn::Or(nans, hn::IsNaN(value));
  });
  return hn::AllFalse(tag, nans) ? hn::GetLane(hn::Xor(hn::MaxOfLanes(tag, best), flip)) : NAN;
}

// Finds the first block that holds the extreme, so that only that one is read twice.
int64_t FindInRow(bool smallest, const float* x, int64_t count) {
  constexpr int64_t kBlock = 1024;
  float best = Extreme(smallest, x, std::min(count, kBlock));
  int64_t at = 0;
  for (int64_t first = kBlock; first < count && !std::isnan(best); first += kBlock) {
    const float value = Extreme(smallest, x + first, std::min(count - first, kBlock));
    if (smallest ? value >= best : value <= best) continue;
    best = value;
    at = first;
  }
  const Tag<float> tag;
  for (; at + Lanes<float>() <= count; at += Lanes<float>()) {
    const Vec<float> value = hn::LoadU(tag, x + at);
    const auto found = hn::Or(hn::Eq(value, hn::Set(tag, best)), hn::IsNaN(value));
    if (!hn::AllFalse(tag, found)) return at + hn::FindFirstTrue(tag, found);
  }
  while (x[at] != best && !std::isnan(x[at])) ++at;
  return at;
}

void FindInColumns(bool smallest, Matrix<const float> x, int64_t* indices) {
  const Tag<int32_t> integers;
  const Vec<float> flip = SignFlip(smallest);
  ForEachVector<float>(x.columns, [&](int64_t i, auto lanes) HWY_ATTR {
    Vec<float> best = hn::Xor(lanes.Load(x[0] + i), flip);
    Vec<int32_t> rows = hn::Zero(integers);
    for (int32_t row = 1; row < x.rows; ++row) {
      const Vec<float> value = hn::Xor(lanes.Load(x[row] + i), flip);
      const auto stays = hn::Or(hn::Le(value, best), hn::IsNaN(best));
      best = hn::IfThenElse(stays, best, value);
      rows = hn::IfThenElse(hn::RebindMask(integers, stays), rows, hn::Set(integers, row));
    }
    int32_t found[hn::MaxLanes(Tag<int32_t>())];
    hn::StoreU(rows, integers, found);
    std::copy_n(found, std::min(x.columns - i, Lanes<float>()), indices + i);
  });
}

const ReduceKernels& Table() {
  static constexpr ReduceKernels kKernels = {Extreme, FindInRow, FindInColumns};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

const ReduceKernels& ReduceKernels::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(ReduceKernels, Table, isa);
}

}  // namespace scull::math::jit
#endif
