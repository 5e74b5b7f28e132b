// Internal, for GPU sources: the normaliser of a line of logits, from one read and no write.
#pragma once

#include "paddle/fluid/operators/math/detail/row_launch.h"
#include "paddle/fluid/operators/math/detail/softmax_gpu_kernels.h"

namespace scull::math::detail {

template <typename Real>
struct LogNormalizer {
  __device__ Real LogProbability(Real logit) const { return logit - max - log_sum; }
  __device__ Real Probability(Real logit) const { return gpu::Exp(logit - max) * inverse_sum; }

  Real max;
  Real log_sum;
  Real inverse_sum;
};

// The threads along x call it together. They read packs of N, which needs a stride of 1.
template <int N, typename T, typename Real = gpu::Accumulator<T>>
__device__ __forceinline__ LogNormalizer<Real> MeasureLogits(const T* logits, int64_t length,
                                                             int64_t stride) {
  LineShare<ForwardFragment<T, N>> share(/*log=*/true, {logits, nullptr, nullptr}, 0, length,
                                         stride, threadIdx.x, blockDim.x);
  const LogitStats<Real> stats = share.Scan().Total(AlongX());
  const auto sum = static_cast<Real>(stats.sum);
  return {stats.max, gpu::Log(sum), 1 / sum};
}

}  // namespace scull::math::detail
