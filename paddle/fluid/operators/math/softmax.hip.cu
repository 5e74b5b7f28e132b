// Softmax on AMD GPUs. The kernels are in detail/softmax_gpu_kernels.h.
#include "paddle/fluid/operators/math/detail/softmax_gpu_launch.h"

namespace scull::math::detail {
namespace {

// CDNA. A wavefront of 64 holds a float32 row of up to 1024 with no barrier. A compute unit has
// four SIMDs, so blocks come in fours of wavefronts; its cache lines are of 64 bytes or more.
constexpr SoftmaxTuning kWave64 = {.block_threads = 256,
                                   .segment_bytes = 64,
                                   .widest_block = 1024,
                                   .column_threads = 512,
                                   .blocks_per_multiprocessor = 8};

// RDNA runs wavefronts of 32, and large last-level caches make a second reading of a row cheap. So
// blocks are smaller, and rows are sliced from 8192 on.
constexpr SoftmaxTuning kWave32 = {.block_threads = 128,
                                   .segment_bytes = 64,
                                   .widest_block = 512,
                                   .column_threads = 256,
                                   .blocks_per_multiprocessor = 8};

const SoftmaxTuning& TuningFor(const GpuContext& context) {
  return context.warp_size() == 64 ? kWave64 : kWave32;
}

}  // namespace

void Softmax(const GpuContext& context, SoftmaxLines lines, bool log, const Tensor& x, Tensor* y) {
  LaunchSoftmax<ForwardFragment>(context, TuningFor(context), lines, log, x, nullptr, y);
}

void SoftmaxGrad(const GpuContext& context, SoftmaxLines lines, bool log, const Tensor& y,
                 const Tensor& dy, Tensor* dx) {
  LaunchSoftmax<BackwardFragment>(context, TuningFor(context), lines, log, y, &dy, dx);
}

}  // namespace scull::math::detail
