#include "paddle/fluid/operators/math/detail/gpu_words.h"
#include "paddle/fluid/operators/math/detail/padding.h"
#include "paddle/fluid/operators/math/detail/planes_gpu.h"

namespace scull::math::detail {
namespace {

template <typename Word>
__global__ void __launch_bounds__(kMoveThreads)
    PadKernel(PadGeometry g, int64_t words, const std::byte* fill, const std::byte* x,
              std::byte* out) {
  constexpr auto kBytes = static_cast<int64_t>(sizeof(Word));
  MoveWords<Word>(blockIdx.x, words, [&](int64_t word) {
    int64_t item = word;
    const int64_t within = PopCoordinate(item, g.item_bytes / kBytes) * kBytes;
    const int64_t source = g.Source(item, g.rank);
    return WordMove{source >= 0 ? x + source * g.item_bytes + within : fill, out + word * kBytes};
  });
}

template <typename T>
__global__ void __launch_bounds__(gpu::kElementwiseThreads)
    SumCopiesKernel(PadAxis axis, int64_t inner, int64_t count, const T* dout, T* dx) {
  for (const int64_t element : gpu::GridStride(count)) {
    int64_t outer = element;
    const int64_t column = PopCoordinate(outer, inner);
    const int64_t i = PopCoordinate(outer, axis.in);
    const T* const terms = dout + outer * axis.out * inner + column;
    gpu::Accumulator<T> sum = 0;
    axis.ForEachCopy(i, [&](int64_t o) { sum += gpu::Widen(terms[o * inner]); });
    dx[element] = gpu::Narrow<T>(sum);
  }
}

}  // namespace

void Pad(const GpuContext& context, const PadGeometry& g, const std::byte* fill, const Tensor& x,
         Tensor* out) {
  const int64_t word_bytes = WordBytes(g.item_bytes, fill, x.raw_data(), out->raw_data());
  const int64_t words = out->bytes() / word_bytes;
  VisitWord(word_bytes, [&]<typename Word>() {
    gpu::Launch(context, PadKernel<Word>, MoveBlocks(words), kMoveThreads, 0, g, words, fill,
                x.raw_data(), out->raw_data());
  });
}

void SumCopies(const GpuContext& context, const PadAxis& axis, int64_t inner, const Tensor& dout,
               Tensor* dx) {
  VisitGpuFloat(dout.dtype(), [&]<typename T>() {
    gpu::LaunchElementwise(context, SumCopiesKernel<T>, dx->numel(), axis, inner, dx->numel(),
                           dout.data<T>(), dx->data<T>());
  });
}

}  // namespace scull::math::detail
