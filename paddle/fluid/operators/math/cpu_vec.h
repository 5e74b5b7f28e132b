// Public: SIMD arithmetic on plain arrays, as building blocks for CPU code.
//
//   std::vector<float> x = ..., y(x.size());
//   math::VecExp<float>(cpu, x, y);
//
// T is float or double. Each function runs on the calling thread, and takes only its instruction
// set from the context, so it may be called inside a ParallelFor. The arrays of a call have one
// size, which may be 0, and need no alignment. The output may be an input, but must not overlap one
// otherwise. NaN propagates. A result is correctly rounded unless a bound is given.
#pragma once

#include <span>
#include <type_traits>

#include "paddle/fluid/operators/math/activation_functions.h"

namespace scull::math {

// Inputs leave it to the output to name T.
template <typename T>
using VecInput = std::type_identity_t<std::span<const T>>;
template <typename T>
using VecScalar = std::type_identity_t<T>;

// y = e^x, within 3 ULP. Results below 1.05 times the smallest normal number may become 0.
template <typename T>
void VecExp(const CpuContext& context, VecInput<T> x, std::span<T> y);

// y = activation(x), with the bounds of ActivationFunctor.
template <typename T>
void VecActivate(const CpuContext& context, Activation activation, VecInput<T> x, std::span<T> y);

// y = a x.
template <typename T>
void VecScale(const CpuContext& context, VecScalar<T> a, VecInput<T> x, std::span<T> y);

// y = x + a.
template <typename T>
void VecAddBias(const CpuContext& context, VecScalar<T> a, VecInput<T> x, std::span<T> y);

// y = a - x.
template <typename T>
void VecBiasSub(const CpuContext& context, VecScalar<T> a, VecInput<T> x, std::span<T> y);

// y = low where x < low, and else x.
template <typename T>
void VecClip(const CpuContext& context, VecScalar<T> low, VecInput<T> x, std::span<T> y);

// out = x + y.
template <typename T>
void VecAdd(const CpuContext& context, VecInput<T> x, VecInput<T> y, std::span<T> out);

// out = x y.
template <typename T>
void VecMul(const CpuContext& context, VecInput<T> x, VecInput<T> y, std::span<T> out);

// out = x y + (1 - x) z, within 2 epsilons of |x y| + |(1 - x) z|.
template <typename T>
void VecCross(const CpuContext& context, VecInput<T> x, VecInput<T> y, VecInput<T> z,
              std::span<T> out);

// The sum of x, and of x y; 0 if they are empty. Blocks are summed in pairs, so however long the
// arrays are, the error stays under 40 epsilons of the sum of the terms' magnitudes.
template <typename T>
T VecSum(const CpuContext& context, std::span<const T> x);
template <typename T>
T VecDot(const CpuContext& context, std::span<const T> x, VecInput<T> y);

}  // namespace scull::math
