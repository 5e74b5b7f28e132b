// Softmax on NVIDIA GPUs. The kernels are in detail/softmax_gpu_kernels.h.
#include "paddle/fluid/operators/math/detail/softmax_gpu_launch.h"

namespace scull::math::detail {
namespace {

// A warp holds a float32 row of up to 512 in registers, and a block one of up to 16384. Memory is
// fetched in sectors of 32 bytes, so the lanes of a narrow row need to cover no more than that.
constexpr SoftmaxTuning kTuning = {.block_threads = 256,
                                   .segment_bytes = 32,
                                   .widest_block = 1024,
                                   .column_threads = 512,
                                   .blocks_per_multiprocessor = 4};

}  // namespace

void Softmax(const GpuContext& context, SoftmaxLines lines, bool log, const Tensor& x, Tensor* y) {
  LaunchSoftmax<ForwardFragment>(context, kTuning, lines, log, x, nullptr, y);
}

void SoftmaxGrad(const GpuContext& context, SoftmaxLines lines, bool log, const Tensor& y,
                 const Tensor& dy, Tensor* dx) {
  LaunchSoftmax<BackwardFragment>(context, kTuning, lines, log, y, &dy, dx);
}

}  // namespace scull::math::detail
