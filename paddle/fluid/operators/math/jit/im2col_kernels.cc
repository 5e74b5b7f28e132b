#include "paddle/fluid/operators/math/jit/im2col_kernels.h"

#include <cstring>

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/im2col_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

// Copies the line if it holds a vector of `tag` or a narrower one, and returns whether it did. The
// last vector overlaps the one before it, and no load passes the last pixel.
template <typename D, typename T>
HWY_INLINE bool ReadEverySecond([[maybe_unused]] D tag, [[maybe_unused]] const T* pixels,
                                [[maybe_unused]] T* windows, [[maybe_unused]] int64_t length) {
#if HWY_TARGET != HWY_SCALAR
  const auto width = static_cast<int64_t>(hn::Lanes(tag));
  if (length > width) {
    int64_t i = 0;
    for (; i + width < length; i += width) {
      const T* from = pixels + 2 * i;
      const auto even = hn::ConcatEven(tag, hn::LoadU(tag, from + width), hn::LoadU(tag, from));
      hn::StoreU(even, tag, windows + i);
    }
    const T* from = pixels + 2 * (length - width) - 1;
    const auto odd = hn::ConcatOdd(tag, hn::LoadU(tag, from + width), hn::LoadU(tag, from));
    hn::StoreU(odd, tag, windows + length - width);
    return true;
  }
  if constexpr (!HWY_HAVE_SCALABLE && hn::MaxLanes(D()) * sizeof(T) > 16) {
    return ReadEverySecond(hn::Half<D>(), pixels, windows, length);
  }
#endif
  return false;
}

template <typename T>
HWY_INLINE void ReadLine(const T* pixels, int64_t step, T* windows, int64_t length) {
  if (step == 1) {
    std::memcpy(windows, pixels, length * sizeof(T));
  } else if (step != 2 || !ReadEverySecond(Tag<T>(), pixels, windows, length)) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < length; ++i) windows[i] = pixels[i * step];
  }
}

template <typename T>
void Read(const WindowLines& block, const T* pixels, T* windows) {
  // Where lines are as wide as the image, as with "same" padding, they make up one long line.
  if (block.pixel_stride == block.window_stride * block.pixel_step) {
    const int64_t length = (block.lines - 1) * block.window_stride + block.length;
    return ReadLine(pixels, block.pixel_step, windows, length);
  }
  for (int64_t line = 0; line < block.lines; ++line) {
    ReadLine(pixels + line * block.pixel_stride, block.pixel_step,
             windows + line * block.window_stride, block.length);
  }
}

// Narrower and narrower vectors take the tail. A masked store would stall the next line's load.
template <typename D, typename T>
HWY_INLINE int64_t AddVectors(D tag, const T* windows, T* pixels, int64_t i, int64_t length) {
  const auto width = static_cast<int64_t>(hn::Lanes(tag));
  for (; i + width <= length; i += width) {
    hn::StoreU(hn::Add(hn::LoadU(tag, pixels + i), hn::LoadU(tag, windows + i)), tag, pixels + i);
  }
  if constexpr (!HWY_HAVE_SCALABLE && hn::MaxLanes(D()) * sizeof(T) > 16) {
    return AddVectors(hn::Half<D>(), windows, pixels, i, length);
  }
  return i;
}

template <typename T>
void Accumulate(const WindowLines& block, const T* windows, T* pixels) {
  const auto [lines, length, window_stride, pixel_stride, step] = block;
  for (int64_t line = 0; line < lines; ++line) {
    const T* from = windows + line * window_stride;
    T* to = pixels + line * pixel_stride;
    if (step == 1) {
      for (int64_t i = AddVectors(Tag<T>(), from, to, 0, length); i < length; ++i) to[i] += from[i];
    } else {
#pragma GCC unroll 4
      for (int64_t i = 0; i < length; ++i) to[i * step] += from[i];
    }
  }
}

template <typename T>
void Clear(T* pixels, int64_t count, int64_t step) {
  if (step == 1) {
    std::memset(pixels, 0, count * sizeof(T));
  } else {
    for (int64_t i = 0; i < count; ++i) pixels[i * step] = 0;
  }
}

template <typename T>
void ToPanels(Matrix<const T> rows, const T* keep, T* panels, int64_t panel_stride,
              int64_t row_stride) {
  for (int64_t row = 0; row < rows.rows; ++row) {
    const T* from = rows[row];
    T* to = panels + row * row_stride;
    ForEachVector<T>(rows.columns, [&](int64_t i, auto lanes) HWY_ATTR {
      Vec<T> values = lanes.Load(from + i);
      if (keep != nullptr) {
        values = hn::IfThenZeroElse(hn::Eq(lanes.Load(keep + i), hn::Zero(Tag<T>())), values);
      }
      Whole<T>().Store(values, to);
      to += panel_stride;
    });
  }
}

template <typename T>
const Im2ColKernels<T>& Table() {
  static constexpr Im2ColKernels<T> kKernels = {Read<T>, Accumulate<T>, Clear<T>, ToPanels<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const Im2ColKernels<T>& Im2ColKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(Im2ColKernels, Table<T>, isa);
}

template struct Im2ColKernels<float>;
template struct Im2ColKernels<double>;

}  // namespace scull::math::jit
#endif
