#include "paddle/fluid/operators/math/jit/conv_row_kernels.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/conv_row_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

using V = Vec<float>;

// Channels vary slowest, to keep the gate in a register, over so few pixels that they stay cached.
template <bool kAdds>
HWY_FLATTEN void Mix(Matrix<const float> from, Matrix<float> to, Mixing mixing) {
  constexpr int64_t kPixels = 16;
  for (int64_t first = 0; first < from.rows; first += kPixels) {
    const int64_t count = HWY_MIN(kPixels, from.rows - first);
    ForEachVector<float>(from.columns, [&](int64_t channel, auto access) HWY_ATTR {
      const V gate = mixing.gate == nullptr ? Splat<float>(1)
                                            : hn::Add(access.Load(mixing.gate + channel),
                                                      Splat<float>(mixing.gate_offset));
      for (int64_t copy = 0; copy < mixing.repeat; ++copy) {
        const float* in = from[first] + channel;
        float* out = to[first * mixing.repeat + copy] + channel;
        for (int64_t x = 0; x < count; ++x, in += from.stride, out += mixing.repeat * to.stride) {
          const V value = access.Load(in);
          access.Store(kAdds ? hn::MulAdd(value, gate, access.Load(out)) : hn::Mul(value, gate),
                       out);
        }
      }
    });
  }
}

void Mix(Matrix<const float> from, Matrix<float> to, const Mixing& mixing) {
  mixing.adds ? Mix<true>(from, to, mixing) : Mix<false>(from, to, mixing);
}

void Interleave(const float* from, int64_t plane, Matrix<float> to) {
  const Tag<float> d;
  const int64_t last = to.rows - Lanes<float>();
  if (to.columns == 3 && to.stride == 3 && last >= 0) {
    for (int64_t next = 0; next < to.rows; next += Lanes<float>()) {
      const int64_t x = HWY_MIN(next, last);
      hn::StoreInterleaved3(hn::LoadU(d, from + x), hn::LoadU(d, from + plane + x),
                            hn::LoadU(d, from + 2 * plane + x), d, to[x]);
    }
    return;
  }
  for (int64_t x = 0; x < to.rows; ++x) {
    for (int64_t channel = 0; channel < to.columns; ++channel) {
      to[x][channel] = from[channel * plane + x];
    }
  }
}

void Squash(const Epilogue& epilogue, Matrix<float> pixels) {
  if (pixels.stride == pixels.columns) pixels = {pixels.data, 1, pixels.rows * pixels.columns, 0};
  const bool swish = epilogue.nonlinearity == Nonlinearity::kSwish;
  for (int64_t x = 0; x < pixels.rows; ++x) {
    ForEachVector<float>(pixels.columns, [&](int64_t i, auto access) HWY_ATTR {
      const V value = access.Load(pixels[x] + i);
      const V squashed = swish ? hn::Mul(value, Sigmoid(value)) : Sigmoid(value);
      access.Store(hn::MulAdd(squashed, Splat<float>(epilogue.scale), Splat<float>(epilogue.shift)),
                   pixels[x] + i);
    });
  }
}

HWY_FLATTEN void Maximum(Matrix<const float> a, Matrix<const float> b, Matrix<float> to) {
  if (a.stride == to.columns && b.stride == to.columns && to.stride == to.columns) {
    to = {to.data, 1, to.rows * to.columns, 0};
  }
  ForEachVector<float>(to.columns, [&](int64_t channel, auto access) HWY_ATTR {
    for (int64_t x = 0; x < to.rows; ++x) {
      const V other = access.Load(b[x] + channel);
      const V larger = AtLeast(access.Load(a[x] + channel), other);
      access.Store(hn::IfThenElse(hn::Eq(other, other), larger, other), to[x] + channel);
    }
  });
}

void Sum(Matrix<const float> pixels, float* sums) {
  ForEachVector<float>(pixels.columns, [&](int64_t channel, auto access) HWY_ATTR {
    const auto load = [&](int64_t x) HWY_ATTR { return access.Load(pixels[x] + channel); };
    V total = hn::Zero(Tag<float>());
    int64_t x = 0;
    for (; x + 4 <= pixels.rows; x += 4) {
      total =
          hn::Add(total, hn::Add(hn::Add(load(x), load(x + 1)), hn::Add(load(x + 2), load(x + 3))));
    }
    for (; x < pixels.rows; ++x) total = hn::Add(total, load(x));
    access.Store(total, sums + channel);
  });
}

const ConvRowKernels& Table() {
  static const ConvRowKernels kernels = {Mix, Interleave, Squash, Maximum, Sum, Lanes<float>()};
  return kernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

const ConvRowKernels& ConvRowKernels::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(ConvRowKernels, Table, isa);
}

}  // namespace scull::math::jit
#endif
