#include "paddle/fluid/operators/math/detail/gather.h"
#include "paddle/fluid/operators/math/detail/gpu_words.h"
#include "paddle/fluid/operators/math/detail/index_array.h"

namespace scull::math::detail {
namespace {

// sizes.inner counts words.
template <typename Word>
__global__ void __launch_bounds__(kMoveThreads)
    GatherSlices(GatherSizes sizes, const std::byte* x, IndexArray index, std::byte* out,
                 gpu::FaultSink faults) {
  MoveWords<Word>(blockIdx.x, sizes.outer * sizes.picks * sizes.inner, [&](int64_t word) {
    const int64_t slice = word / sizes.inner;
    const int64_t outer = sizes.outer > 1 ? slice / sizes.picks : 0;
    const int64_t i = slice - outer * sizes.picks;
    const int64_t pick = index[i];
    if (pick < 0 || pick >= sizes.length) {
      faults.Report(pick, i, sizes.length);
      return WordMove();
    }
    const int64_t source = word + (outer * sizes.length + pick - slice) * sizes.inner;
    return WordMove{x + source * sizeof(Word), out + word * sizeof(Word)};
  });
}

}  // namespace

void Gather(const GpuContext& context, GatherSizes sizes, const Tensor& x, const Tensor& index,
            Tensor* out) {
  const int64_t slice_bytes = sizes.inner * SizeOf(x.dtype());
  const int64_t word = WordBytes(x.raw_data(), out->raw_data(), slice_bytes);
  sizes.inner = slice_bytes / word;
  VisitWord(word, [&]<typename Word>() {
    gpu::Launch(context, GatherSlices<Word>, MoveBlocks(out->bytes() / word), kMoveThreads, 0,
                sizes, x.raw_data(), IndexArray::Of(index), out->raw_data(),
                context.Faults(kBadIndexMessage));
  });
}

}  // namespace scull::math::detail
