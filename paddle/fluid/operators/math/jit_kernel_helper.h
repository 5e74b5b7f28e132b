// Internal: hands out the SIMD microkernels for a context's instruction set.
//
// A family of microkernels is a struct of function pointers, such as ActivationKernels<float>. Its
// file in jit/ is compiled once for each instruction set, and defines For(Isa) to pick among them:
//
//   const auto& kernels = jit::Get<jit::ActivationKernels<T>>(context);
//
// There is no central list, so a program holds only the families that it uses.
#pragma once

#include <array>

#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math::jit {

template <typename Kernels>
const Kernels& Get(const CpuContext& context) {
  return Kernels::For(context.isa());
}

// One function for each Isa that returns its table of kernels; null if this build has no such code.
template <typename Kernels>
using Candidates = std::array<const Kernels& (*)(), kIsaCount>;

// The next instruction set to try when `isa` was not compiled. The chain ends at kPortable.
Isa Fallback(Isa isa);

template <typename Kernels>
const Kernels& Choose(const Candidates<Kernels>& candidates, Isa isa) {
  while (candidates[static_cast<size_t>(isa)] == nullptr) isa = Fallback(isa);
  return candidates[static_cast<size_t>(isa)]();
}

}  // namespace scull::math::jit
