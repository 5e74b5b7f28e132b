#include "paddle/fluid/operators/math/cpu_vec.h"

#include <functional>
#include <initializer_list>

#include "paddle/fluid/operators/math/jit/activation_kernels.h"
#include "paddle/fluid/operators/math/jit/vec_kernels.h"

namespace scull::math {
namespace {

template <typename T>
const jit::VecKernels<T>& Kernels(const CpuContext& context) {
  return jit::Get<jit::VecKernels<T>>(context);
}

void CheckSizes(const char* function, size_t first, size_t second) {
  SCULL_ENFORCE(first == second, "{}: the arrays must have one size, got {} and {}", function,
                first, second);
}

// The size of the arrays, if they suit an element-wise function.
template <typename T>
int64_t CheckedSize(const char* function, std::initializer_list<VecInput<T>> inputs,
                    std::span<T> out) {
  const std::less_equal<const T*> not_after;
  for (const std::span<const T> input : inputs) {
    CheckSizes(function, input.size(), out.size());
    SCULL_ENFORCE(input.data() == out.data() ||
                      not_after(input.data() + input.size(), out.data()) ||
                      not_after(out.data() + out.size(), input.data()),
                  "{}: the output must not overlap a part of an input", function);
  }
  return std::ssize(out);
}

}  // namespace

template <typename T>
void VecExp(const CpuContext& context, VecInput<T> x, std::span<T> y) {
  Kernels<T>(context).exp(x.data(), y.data(), CheckedSize("VecExp", {x}, y));
}

template <typename T>
void VecActivate(const CpuContext& context, Activation activation, VecInput<T> x, std::span<T> y) {
  const auto& kernels = jit::Get<jit::ActivationKernels<T>>(context);
  kernels.forward(activation, x.data(), y.data(), CheckedSize("VecActivate", {x}, y));
}

template <typename T>
void VecScale(const CpuContext& context, VecScalar<T> a, VecInput<T> x, std::span<T> y) {
  Kernels<T>(context).scale(a, x.data(), y.data(), CheckedSize("VecScale", {x}, y));
}

template <typename T>
void VecAddBias(const CpuContext& context, VecScalar<T> a, VecInput<T> x, std::span<T> y) {
  Kernels<T>(context).add_bias(a, x.data(), y.data(), CheckedSize("VecAddBias", {x}, y));
}

template <typename T>
void VecBiasSub(const CpuContext& context, VecScalar<T> a, VecInput<T> x, std::span<T> y) {
  Kernels<T>(context).bias_sub(a, x.data(), y.data(), CheckedSize("VecBiasSub", {x}, y));
}

template <typename T>
void VecClip(const CpuContext& context, VecScalar<T> low, VecInput<T> x, std::span<T> y) {
  Kernels<T>(context).clip(low, x.data(), y.data(), CheckedSize("VecClip", {x}, y));
}

template <typename T>
void VecAdd(const CpuContext& context, VecInput<T> x, VecInput<T> y, std::span<T> out) {
  Kernels<T>(context).add(x.data(), y.data(), out.data(), CheckedSize("VecAdd", {x, y}, out));
}

template <typename T>
void VecMul(const CpuContext& context, VecInput<T> x, VecInput<T> y, std::span<T> out) {
  Kernels<T>(context).mul(x.data(), y.data(), out.data(), CheckedSize("VecMul", {x, y}, out));
}

template <typename T>
void VecCross(const CpuContext& context, VecInput<T> x, VecInput<T> y, VecInput<T> z,
              std::span<T> out) {
  const int64_t size = CheckedSize("VecCross", {x, y, z}, out);
  Kernels<T>(context).cross(x.data(), y.data(), z.data(), out.data(), size);
}

template <typename T>
T VecSum(const CpuContext& context, std::span<const T> x) {
  return Kernels<T>(context).sum(x.data(), std::ssize(x));
}

template <typename T>
T VecDot(const CpuContext& context, std::span<const T> x, VecInput<T> y) {
  CheckSizes("VecDot", x.size(), y.size());
  return Kernels<T>(context).dot(x.data(), y.data(), std::ssize(x));
}

#define SCULL_INSTANTIATE_VEC(T)                                                                  \
  template void VecExp(const CpuContext&, VecInput<T>, std::span<T>);                             \
  template void VecActivate(const CpuContext&, Activation, VecInput<T>, std::span<T>);            \
  template void VecScale(const CpuContext&, T, VecInput<T>, std::span<T>);                        \
  template void VecAddBias(const CpuContext&, T, VecInput<T>, std::span<T>);                      \
  template void VecBiasSub(const CpuContext&, T, VecInput<T>, std::span<T>);                      \
  template void VecClip(const CpuContext&, T, VecInput<T>, std::span<T>);                         \
  template void VecAdd(const CpuContext&, VecInput<T>, VecInput<T>, std::span<T>);                \
  template void VecMul(const CpuContext&, VecInput<T>, VecInput<T>, std::span<T>);                \
  template void VecCross(const CpuContext&, VecInput<T>, VecInput<T>, VecInput<T>, std::span<T>); \
  template T VecSum(const CpuContext&, std::span<const T>);                                       \
  template T VecDot(const CpuContext&, std::span<const T>, VecInput<T>)

SCULL_INSTANTIATE_VEC(float);
SCULL_INSTANTIATE_VEC(double);

}  // namespace scull::math
