#include "paddle/fluid/operators/math/jit/dropout_kernels.h"

#include <cstring>
#include <type_traits>

#include "paddle/fluid/platform/integer_math.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/dropout_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"
#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

using detail::kDrawsPerBlock;
using Words = Vec<uint64_t>;

// The 64-bit products of the lanes' lower halves.
HWY_INLINE Words Times(Words x, uint32_t factor) {
  return hn::MulEven(hn::BitCast(Tag<uint32_t>(), x), hn::Set(Tag<uint32_t>(), factor));
}

// RandomStream's blocks from `first`, one in each lane. Until the end, only the lower half of a
// lane counts.
HWY_INLINE void DrawBlocks(RandomStream stream, uint64_t first, uint16_t* draws) {
  const Tag<uint64_t> tag;
  Words a = hn::Add(hn::Iota(tag, 0), hn::Set(tag, first));
  Words b = hn::ShiftRight<32>(a);
  Words c = hn::Set(tag, stream.counter);
  Words d = hn::ShiftRight<32>(c);
#pragma GCC unroll 10
  for (uint64_t round = 0; round < 10; ++round) {
    const Words of_a = Times(a, 0xd2511f53);
    const Words of_c = Times(c, 0xcd9e8d57);
    a = hn::Xor(hn::ShiftRight<32>(of_c),
                hn::Xor(b, hn::Set(tag, stream.seed + round * 0x9e3779b9)));
    c = hn::Xor(hn::ShiftRight<32>(of_a),
                hn::Xor(d, hn::Set(tag, (stream.seed >> 32) + round * 0xbb67ae85)));
    b = of_c;
    d = of_a;
  }
  const Words lower = hn::Set(tag, uint64_t{0xffffffff});
  uint64_t words[2 * hn::MaxLanes(Tag<uint64_t>())];
  hn::StoreInterleaved2(hn::Or(hn::And(a, lower), hn::ShiftLeft<32>(b)),
                        hn::Or(hn::And(c, lower), hn::ShiftLeft<32>(d)), tag, words);
  std::memcpy(draws, words, 2 * hn::Lanes(tag) * sizeof(uint64_t));
}

template <typename T>
HWY_INLINE Vec<T> LoadDraws(const uint16_t* draws) {
  const auto integers = hn::PromoteTo(hn::Rebind<int32_t, Tag<T>>(),
                                      hn::LoadU(hn::Rebind<uint16_t, Tag<T>>(), draws));
  if constexpr (std::is_same_v<T, float>) {
    return hn::ConvertTo(Tag<T>(), integers);
  } else {
    return hn::PromoteTo(Tag<T>(), integers);
  }
}

template <typename T>
HWY_FLATTEN void Apply(const detail::DropoutMask& mask, int64_t first, int64_t count, const T* x,
                       T* y) {
  uint16_t draws[kDropoutRun + kDrawsPerBlock * (2 * hn::MaxLanes(Tag<uint64_t>()) + 1)];
  const RandomStream stream = mask.stream;
  const int64_t skipped = first % kDrawsPerBlock;
  const int64_t read = skipped + CeilDiv(count, Lanes<T>()) * Lanes<T>();
  for (int64_t block = 0; block * kDrawsPerBlock < read; block += Lanes<uint64_t>()) {
    DrawBlocks(stream, first / kDrawsPerBlock + block, draws + block * kDrawsPerBlock);
  }
  const Vec<T> threshold = Splat<T>(mask.threshold);
  const Vec<T> factor = Splat<T>(mask.factor);
  ForEachVector<T>(count, [&](int64_t i, auto lanes) HWY_ATTR {
    const auto dropped = hn::Lt(LoadDraws<T>(draws + skipped + i), threshold);
    lanes.Store(hn::Mul(lanes.Load(x + i), hn::IfThenZeroElse(dropped, factor)), y + i);
  });
}

template <typename T>
const DropoutKernels<T>& Table() {
  static constexpr DropoutKernels<T> kKernels = {Apply<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const DropoutKernels<T>& DropoutKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(DropoutKernels, Table<T>, isa);
}

template struct DropoutKernels<float>;
template struct DropoutKernels<double>;

}  // namespace scull::math::jit
#endif
