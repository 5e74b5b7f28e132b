// Internal: ties a functor's one body to each device's code.
//
// NAME.cc defines the functor for any context: it checks the arguments, shapes the outputs and
// calls a function in `detail` that is overloaded on the context. detail/NAME.h declares both
// overloads; NAME.cc defines the CPU's and NAME.cu the GPU's.
#pragma once

#include "paddle/fluid/framework/argument_check.h"
#include "paddle/fluid/platform/build_config.h"
#include "paddle/fluid/platform/cpu_context.h"

#if SCULL_WITH_GPU
#include "paddle/fluid/platform/gpu/gpu_context.h"

#define SCULL_INSTANTIATE_FUNCTOR(Functor) \
  template class Functor<CpuContext>;      \
  template class Functor<GpuContext>
#else
#define SCULL_INSTANTIATE_FUNCTOR(Functor) template class Functor<CpuContext>
#endif
