#include "paddle/fluid/operators/math/jit/activation_kernels.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/activation_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"

#include "paddle/fluid/operators/math/jit/activation-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

template <typename T>
void Forward(Activation activation, const T* x, T* y, int64_t count) {
  ForEachVector<T>(count, [=](int64_t i, auto lanes) HWY_ATTR {
    lanes.Store(Activate(activation, lanes.Load(x + i)), y + i);
  });
}

template <typename T>
void Backward(Activation activation, const T* y, const T* dy, T* dx, int64_t count) {
  ForEachVector<T>(count, [=](int64_t i, auto lanes) HWY_ATTR {
    lanes.Store(ActivationGrad(activation, lanes.Load(y + i), lanes.Load(dy + i)), dx + i);
  });
}

template <typename T>
const ActivationKernels<T>& Table() {
  static constexpr ActivationKernels<T> kKernels = {Forward<T>, Backward<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const ActivationKernels<T>& ActivationKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(ActivationKernels, Table<T>, isa);
}

template struct ActivationKernels<float>;
template struct ActivationKernels<double>;

}  // namespace scull::math::jit
#endif
