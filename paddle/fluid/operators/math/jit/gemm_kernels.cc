#include "paddle/fluid/operators/math/jit/gemm_kernels.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/gemm_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/gemm_walk-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

template <typename T>
void PadAndAdd(const T* x, const T* bias, T* y, int64_t count) {
  const Whole<T> padded;
  ForEachVector<T>(count, [=](int64_t i, auto lanes) HWY_ATTR {
    const auto value = lanes.Load(x + i);
    padded.Store(bias != nullptr ? hn::Add(value, padded.Load(bias + i)) : value, y + i);
  });
}

template <typename T>
void Pack(Matrix<const T> rows, detail::Panels<T> panels) {
  for (int64_t k = 0; k < rows.rows; ++k) {
    T* to = panels.data + k * Lanes<T>();
    ForEachVector<T>(rows.columns, [&](int64_t i, auto lanes) HWY_ATTR {
      Whole<T>().Store(lanes.Load(rows[k] + i), to);
      to += panels.stride;
    });
  }
}

template <typename T>
const GemmKernels<T>& Table() {
  static const GemmKernels<T> kernels = {kProductKernel<Tile<T>>, PadAndAdd<T>, Pack<T>,
                                         Lanes<T>()};
  return kernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const GemmKernels<T>& GemmKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(GemmKernels, Table<T>, isa);
}

template struct GemmKernels<float>;
template struct GemmKernels<double>;

}  // namespace scull::math::jit
#endif
