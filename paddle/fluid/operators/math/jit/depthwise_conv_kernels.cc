#include "paddle/fluid/operators/math/jit/depthwise_conv_kernels.h"

#include <algorithm>
#include <utility>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/depthwise_conv_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/tuning-inl.h"
#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

template <typename T>
void CopyRows(const Matrix<const T>& rows, T* to, int64_t to_stride) {
  const auto [data, count, columns, stride] = rows;
  for (int64_t row = 0; row < count; ++row, to += to_stride) {
    ForEachVector<T>(columns, [to, pixels = data + row * stride](int64_t i, auto lanes)
                                  HWY_ATTR { Whole<T>().Store(lanes.Load(pixels + i), to + i); });
  }
}

// The taps as `columns` of kHeight, which lie on consecutive lines. Any kernel is a list of columns
// of height 1.
template <typename T>
struct TapColumns {
  const int64_t* offsets;
  int64_t columns;
  int64_t pitch;
  const T* weights;
  int64_t weight_step;
  const Lookahead& next;
};

// Adds a line of pixels to a sum, if it is that of one of the sum's taps.
template <int kHeight, int kTap, typename T>
HWY_INLINE Vec<T> AddTerm(Vec<T> sum, Vec<T> pixels, const T* weights, int64_t weight_stride) {
  if constexpr (kTap >= 0 && kTap < kHeight) {
    return hn::MulAdd(hn::Set(Tag<T>(), weights[kTap * weight_stride]), pixels, sum);
  }
  return sum;
}

// GCC would repeat a load as an operand of each FMA, and most of these straddle two cache lines.
template <typename T>
HWY_INLINE Vec<T> LoadOnce(const T* from) {
  Vec<T> value = hn::LoadU(Tag<T>(), from);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2 && HWY_COMPILER_GCC_ACTUAL
  asm("" : "+v"(value.raw));
#endif
  return value;
}

// Loads each line once, for all the sums that it is part of.
template <int kHeight, int kStride, int kLine, typename T, int... kSum, typename... V>
HWY_INLINE void AddLines(const T* line, int64_t pitch, const T* weights, int64_t weight_stride,
                         std::integer_sequence<int, kSum...> numbers, V&... sums) {
  const Vec<T> pixels = kHeight > 1 ? LoadOnce(line) : hn::LoadU(Tag<T>(), line);
  ((sums = AddTerm<kHeight, kLine - kSum * kStride>(sums, pixels, weights, weight_stride)), ...);
  if constexpr (kLine + 1 < (static_cast<int>(sizeof...(kSum)) - 1) * kStride + kHeight) {
    AddLines<kHeight, kStride, kLine + 1>(line + pitch, pitch, weights, weight_stride, numbers,
                                          sums...);
  }
}

// A tile one vector wide. Its sums are a parameter pack, because SVE allows no array of vectors.
template <int kHeight, int kStride, typename T, int... kSum, typename... V>
HWY_INLINE void ConvolveTile(const TapColumns<T>& taps, const T* pixels, Matrix<T> y,
                             std::integer_sequence<int, kSum...> numbers, V... sums) {
  const int64_t weight_stride = taps.columns * taps.weight_step;
  for (int64_t column = 0; column < taps.columns; ++column) {
    AddLines<kHeight, kStride, 0>(pixels + taps.offsets[column], taps.pitch,
                                  taps.weights + column * taps.weight_step, weight_stride, numbers,
                                  sums...);
  }
  if (y.columns == Lanes<T>() && y.rows >= static_cast<int64_t>(sizeof...(kSum))) {
    (Whole<T>().Store(sums, y[kSum]), ...);
    return;
  }
  const Partial<T> partial{static_cast<size_t>(y.columns)};
  if constexpr (!HWY_MEM_OPS_MIGHT_FAULT) {
    ((kSum < y.rows ? partial.Store(sums, y[kSum]) : void()), ...);
    return;
  }
  // Without masks a partial store is long, and one copy of it is enough.
  T tile[sizeof...(kSum)][hn::MaxLanes(Tag<T>())];
  (Whole<T>().Store(sums, tile[kSum]), ...);
  for (int64_t row = 0; row < y.rows; ++row) {
    partial.Store(Whole<T>().Load(tile[row]), y[row]);
  }
}

// Fetches what goes with `count` bytes of the next results, from byte `first` on. Spread over the
// tiles, this hides the wait for memory behind their arithmetic.
HWY_INLINE void Prefetch(const Lookahead& next, size_t first, size_t count) {
  constexpr size_t kCacheLine = 64;
  const size_t end = std::min(first + count, next.bytes);
  for (size_t i = first; i < end; i += kCacheLine) __builtin_prefetch(next.results + i, 1, 2);
  for (size_t i = first * next.spread; i < std::min(end * next.spread, next.pixel_bytes);
       i += kCacheLine) {
    __builtin_prefetch(next.pixels + i, 0, 2);
  }
}

// The last tile of a line overlaps the one before it.
template <int kHeight, int kStride, typename T, int... kSum>
HWY_INLINE void ConvolveLines(const TapColumns<T>& taps, int64_t line, const T* pixels,
                              const Matrix<T> y, std::integer_sequence<int, kSum...> numbers) {
  const int64_t width = std::min(Lanes<T>(), y.columns);
  for (int64_t next = 0; next < y.columns; next += width) {
    const int64_t first = std::min(next, y.columns - width);
    Prefetch(taps.next,
             (line * y.columns + next * static_cast<int64_t>(sizeof...(kSum))) * sizeof(T),
             sizeof...(kSum) * width * sizeof(T));
    ConvolveTile<kHeight, kStride>(taps, pixels + first, y.Columns(first, width), numbers,
                                   (static_cast<void>(kSum), hn::Zero(Tag<T>()))...);
  }
}

template <int kHeight, int kStride, typename T>
HWY_NOINLINE void ConvolveColumns(const TapColumns<T>& taps, const T* pixels, const Matrix<T>& y) {
  constexpr int kShort = kDepthwiseLineStep;
  constexpr int kTall = kTuned<T> ? 2 * kShort : kShort;
  for (int64_t line = 0; line < y.rows; line += kTall) {
    const Matrix<T> lines = y.Rows(line, std::min<int64_t>(kTall, y.rows - line));
    const T* from = pixels + line * kStride * taps.pitch;
    if (lines.rows > kShort) {
      ConvolveLines<kHeight, kStride>(taps, line, from, lines,
                                      std::make_integer_sequence<int, kTall>());
    } else {
      ConvolveLines<kHeight, kStride>(taps, line, from, lines,
                                      std::make_integer_sequence<int, kShort>());
    }
  }
}

template <typename T>
void Convolve(const PaddedPlane<T>& plane, const T* weights, int64_t weight_step,
              const Matrix<T>& y) {
  TapColumns<T> taps = {plane.tap_offsets, plane.kernel_width, plane.pitch,
                        weights,           weight_step,        plane.next};
  if constexpr (kTuned<T>) {
    if (plane.dilation == 1 && plane.stride == 1) {
      if (plane.kernel_height == 3) return ConvolveColumns<3, 1>(taps, plane.pixels, y);
      if (plane.kernel_height == 5) return ConvolveColumns<5, 1>(taps, plane.pixels, y);
      if (plane.kernel_height == 7) return ConvolveColumns<7, 1>(taps, plane.pixels, y);
    }
    if (plane.dilation == 1 && plane.stride == 2 && plane.kernel_height == 5) {
      return ConvolveColumns<5, 2>(taps, plane.pixels, y);
    }
  }
  taps.columns *= plane.kernel_height;
  taps.pitch *= plane.stride;
  ConvolveColumns<1, 1>(taps, plane.pixels, y);
}

// Narrower and narrower vectors take the tail. A masked store would stall the next row's load.
template <typename D, typename T>
HWY_INLINE int64_t MultiplyAddVectors(D tag, const T* a, bool one_a, const T* b, T* c, int64_t i,
                                      int64_t length) {
  const auto width = static_cast<int64_t>(hn::Lanes(tag));
  for (; i + width <= length; i += width) {
    const auto factor = one_a ? hn::Set(tag, *a) : hn::LoadU(tag, a + i);
    hn::StoreU(hn::MulAdd(factor, hn::LoadU(tag, b + i), hn::LoadU(tag, c + i)), tag, c + i);
  }
  if constexpr (!HWY_HAVE_SCALABLE && hn::MaxLanes(D()) * sizeof(T) > 16) {
    return MultiplyAddVectors(hn::Half<D>(), a, one_a, b, c, i, length);
  }
  return i;
}

template <typename T>
void MultiplyAdd(int64_t rows, int64_t length, SteppedRows<const T> a, SteppedRows<const T> b,
                 SteppedRows<T> c) {
  const bool vectors = a.step <= 1 && b.step == 1 && c.step == 1;
  for (int64_t row = 0; row < rows; ++row) {
    const T* left = a.data + row * a.stride;
    const T* right = b.data + row * b.stride;
    T* sums = c.data + row * c.stride;
    int64_t i =
        vectors ? MultiplyAddVectors(Tag<T>(), left, a.step == 0, right, sums, 0, length) : 0;
    for (; i < length; ++i) sums[i * c.step] += left[i * a.step] * right[i * b.step];
  }
}

template <typename T>
const DepthwiseConvKernels<T>& Table() {
  static const DepthwiseConvKernels<T> kernels = {CopyRows<T>, Convolve<T>, MultiplyAdd<T>,
                                                  Lanes<T>()};
  return kernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const DepthwiseConvKernels<T>& DepthwiseConvKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(DepthwiseConvKernels, Table<T>, isa);
}

template struct DepthwiseConvKernels<float>;
template struct DepthwiseConvKernels<double>;

}  // namespace scull::math::jit
#endif
