// Internal: where padding reads, and each device's part of it.
#pragma once

#include "paddle/fluid/operators/math/detail/planes.h"
#include "paddle/fluid/operators/math/padding.h"

namespace scull::math::detail {

struct PadAxis {
  // The input that output o copies, or -1 for the constant.
  constexpr int64_t Source(int64_t o) const {
    const int64_t i = o - before;
    if (i >= 0 && i < in) return i;
    if (mode == PadMode::kConstant) return -1;
    if (mode == PadMode::kEdge) return i < 0 ? 0 : in - 1;
    if (mode == PadMode::kReflect) return i < 0 ? -i : 2 * (in - 1) - i;
    return (i % in + in) % in;
  }

  // Calls `visit(o)` for the outputs that copy input i. Not for kConstant.
  template <typename Visit>
  SCULL_HOST_DEVICE void ForEachCopy(int64_t i, const Visit& visit) const {
    const auto visit_range = [&](int64_t first, int64_t last, int64_t step) {
      for (int64_t o = first < 0 ? 0 : first; o <= last && o < out; o += step) visit(o);
    };
    const int64_t own = i + before;
    if (mode == PadMode::kCircular) return visit_range((own % in + in) % in, out, in);
    if (mode == PadMode::kEdge) return visit_range(i == 0 ? 0 : own, i == in - 1 ? out : own, 1);
    if (i > 0) visit_range(before - i, before - i, 1);
    visit_range(own, own, 1);
    if (i < in - 1) visit_range(before + 2 * (in - 1) - i, before + 2 * (in - 1) - i, 1);
  }

  int64_t in = 1;
  int64_t out = 1;
  int64_t before = 0;
  PadMode mode = PadMode::kConstant;
};

// Neighbouring axes with no padding are merged, and the last such ones make an item of bytes.
struct PadGeometry {
  // The input item that is copied to that one of the first `levels` axes, or -1 for the constant.
  SCULL_HOST_DEVICE int64_t Source(int64_t item, int levels) const {
    int64_t source = 0;
    int64_t step = 1;
    for (int level = levels - 1; level >= 0; --level) {
      const int64_t i = axes[level].Source(PopCoordinate(item, axes[level].out));
      if (i < 0) return -1;
      source += i * step;
      step *= axes[level].in;
    }
    return source;
  }

  PadAxis axes[Shape::kMaxRank];
  int rank = 0;  // at least 1
  int64_t item_bytes = 0;
};

// The constant is handed over as this many bytes of it, on the device.
inline constexpr int64_t kPadFillBytes = 1024;

void Pad(const CpuContext& context, const PadGeometry& geometry, const std::byte* fill,
         const Tensor& x, Tensor* out);
void Pad(const GpuContext& context, const PadGeometry& geometry, const std::byte* fill,
         const Tensor& x, Tensor* out);

// From [outer, axis.out, inner] to [outer, axis.in, inner].
void SumCopies(const CpuContext& context, const PadAxis& axis, int64_t inner, const Tensor& dout,
               Tensor* dx);
void SumCopies(const GpuContext& context, const PadAxis& axis, int64_t inner, const Tensor& dout,
               Tensor* dx);

}  // namespace scull::math::detail
