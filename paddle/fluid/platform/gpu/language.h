// Internal; part of device.h. The kernel language: __global__, threadIdx, __syncthreads and so on.
#pragma once

#include "paddle/fluid/platform/gpu/back_end.h"
#include "paddle/fluid/platform/gpu/host_device.h"

#if SCULL_GPU_HIP
#include <hip/hip_runtime.h>
#elif SCULL_GPU_CUDA
#include <cuda_runtime.h>
#elif SCULL_GPU_EMULATED
#include "paddle/fluid/platform/gpu/emulator/language.h"
#else
#error "This build has no GPU back end"
#endif
