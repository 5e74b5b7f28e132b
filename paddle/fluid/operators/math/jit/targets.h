// Internal: compiles the including file once for each instruction set. A file in jit/ starts with
//
//   #define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/NAME_kernels.cc"
//   #include "paddle/fluid/operators/math/jit/targets.h"
//
// and then includes the -inl.h headers that it needs. activation_kernels.cc is a short example.
#ifndef SCULL_JIT_TARGETS_H_
#define SCULL_JIT_TARGETS_H_

#include "paddle/fluid/operators/math/jit_kernel_helper.h"

// Only the targets that Isa names, and the baseline. No kernel needs the AES instructions.
#define HWY_DISABLE_PCLMUL_AES
#if defined(__x86_64__)
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | (HWY_AVX3 - 1))
#elif defined(__aarch64__)
#define HWY_DISABLED_TARGETS (HWY_SVE - 1)
#endif

// The body of Kernels::For(isa). `table` is a function that each target defines.
#define SCULL_CHOOSE_KERNELS(Kernels, table, isa)                                   \
  ::scull::math::jit::Choose<Kernels>(                                              \
      {&HWY_STATIC_DISPATCH(table), HWY_CHOOSE_SSE4(table), HWY_CHOOSE_AVX2(table), \
       HWY_CHOOSE_AVX3(table), HWY_CHOOSE_NEON(table), HWY_CHOOSE_SVE(table)},      \
      isa)

#define HWY_TARGET_INCLUDE SCULL_SIMD_FILE
#include <hwy/foreach_target.h>

#endif  // SCULL_JIT_TARGETS_H_
