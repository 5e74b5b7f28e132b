// A sequence's own length decides how many threads share it. There is a launch for each class of
// lengths that the batch has.
#include <limits>

#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/optional_data.h"
#include "paddle/fluid/operators/math/detail/sequence_softmax.h"
#include "paddle/fluid/operators/math/detail/softmax_gpu_kernels.h"

namespace scull::math::detail {
namespace {

constexpr int kMostThreads = 512;
constexpr int kLeastThreads = 128;

// Sequences longer than `above`, and no longer than `up_to`, get that many threads each.
struct LengthClass {
  constexpr bool Holds(int64_t length) const { return length > above && length <= up_to; }

  int64_t above;
  int64_t up_to;
  int threads;
};

constexpr LengthClass kClasses[] = {{0, 128, 8},
                                    {128, 2048, gpu::kMinWarpSize},
                                    {2048, std::numeric_limits<int64_t>::max(), kMostThreads}};

template <typename Fragment>
__global__ void __launch_bounds__(kMostThreads, 1)
    SoftmaxSequences(SoftmaxArrays<typename Fragment::Element> arrays, const int64_t* offsets,
                     int64_t sequences, LengthClass lengths) {
  const int64_t groups = blockDim.y;
  for (int64_t i = blockIdx.x * groups + threadIdx.y; i < sequences; i += gridDim.x * groups) {
    const int64_t length = offsets[i + 1] - offsets[i];
    if (!lengths.Holds(length)) continue;
    LineShare<Fragment> share(/*log=*/false, arrays, offsets[i], length, 1, threadIdx.x,
                              blockDim.x);
    share.Write(share.Scan().Total(AlongX()));
  }
}

bool AnyIn(const LengthClass& lengths, Offsets offsets) {
  const auto holds = [&](int64_t first, int64_t last) { return lengths.Holds(last - first); };
  return std::adjacent_find(offsets.begin(), offsets.end(), holds) != offsets.end();
}

template <template <typename, int> typename Fragment>
void LaunchClasses(const GpuContext& context, const Tensor& in, const Tensor* dy, Tensor* out) {
  const Lod& lod = in.lod();
  const int64_t sequences = std::ssize(lod.back()) - 1;
  Scratch scratch(context);
  const int64_t* const offsets = lod.OnDevice(lod.levels() - 1, context, scratch);
  VisitGpuFloat(in.dtype(), [&]<typename T>() {
    const SoftmaxArrays<T> arrays{in.data<T>(), DataOrNull<T>(dy), out->data<T>()};
    for (const LengthClass& lengths : kClasses) {
      if (!AnyIn(lengths, lod.back())) continue;
      const int64_t groups = CeilDiv(kLeastThreads, lengths.threads);
      gpu::Launch(context, SoftmaxSequences<Fragment<T, 1>>,
                  gpu::LimitBlocks(context, CeilDiv(sequences, groups)), {lengths.threads, groups},
                  0, arrays, offsets, sequences, lengths);
    }
  });
}

}  // namespace

void SequenceSoftmax(const GpuContext& context, const Tensor& x, Tensor* y) {
  LaunchClasses<ForwardFragment>(context, x, nullptr, y);
}

void SequenceSoftmaxGrad(const GpuContext& context, const Tensor& y, const Tensor& dy, Tensor* dx) {
  LaunchClasses<BackwardFragment>(context, y, &dy, dx);
}

}  // namespace scull::math::detail
