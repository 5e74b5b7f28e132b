#include "paddle/fluid/operators/math/jit/scaled_table_kernels.h"

#include <algorithm>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/scaled_table_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

HWY_INLINE void ExpandRow(const int8_t* values, float scale, int64_t count, float* out) {
  const Tag<float> floats;
  const hn::Rebind<int8_t, Tag<float>> bytes;
  int64_t j = 0;
  for (; j + Lanes<float>() <= count; j += Lanes<float>()) {
    const auto wide = hn::PromoteTo(Tag<int32_t>(), hn::LoadU(bytes, values + j));
    hn::StoreU(hn::Mul(hn::ConvertTo(floats, wide), hn::Set(floats, scale)), floats, out + j);
  }
  for (; j < count; ++j) out[j] = static_cast<float>(values[j]) * scale;
}

void Expand(const detail::ScaledRow* rows, int64_t first_column, Matrix<float> out) {
  constexpr int64_t kPrefetchDistance = 8;
  for (int64_t i = 0; i < out.rows; ++i) {
    const int8_t* const ahead = rows[std::min(i + kPrefetchDistance, out.rows - 1)].values;
    if (ahead != nullptr) __builtin_prefetch(ahead + first_column);
    if (rows[i].values != nullptr) {
      ExpandRow(rows[i].values + first_column, rows[i].scale, out.columns, out[i]);
    } else {
      std::fill_n(out[i], out.columns, 0.0F);
    }
  }
}

const ScaledTableKernels& Table() {
  static constexpr ScaledTableKernels kKernels = {Expand};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

const ScaledTableKernels& ScaledTableKernels::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(ScaledTableKernels, Table, isa);
}

}  // namespace scull::math::jit
#endif
