// Internal. For code that CPU and GPU kernels share; any compiler takes it.
#pragma once

#if defined(__HIP__)
#define SCULL_HOST_DEVICE __attribute__((host, device))
#define SCULL_DEVICE __attribute__((device))
#elif defined(__CUDACC__)
#define SCULL_HOST_DEVICE __host__ __device__
#define SCULL_DEVICE __device__
#else
#define SCULL_HOST_DEVICE
#define SCULL_DEVICE
#endif
