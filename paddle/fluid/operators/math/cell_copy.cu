#include "paddle/fluid/operators/math/detail/cell_copy.h"
#include "paddle/fluid/operators/math/detail/gpu_words.h"

namespace scull::math::detail {
namespace {

template <typename Word>
__global__ void __launch_bounds__(kMoveThreads)
    MoveCells(StridedLoops<2> loops, int64_t words, const std::byte* from, std::byte* to) {
  MoveWords<Word>(blockIdx.x, words, [&](int64_t i) {
    const auto at = loops.At(i);
    return WordMove{from + at[CellCopy::kFrom], to + at[CellCopy::kTo]};
  });
}

}  // namespace

void CopyCells(const GpuContext& context, const CellCopy& plan, const std::byte* from,
               std::byte* to) {
  int64_t word = WordBytes(from, to, plan.cell_bytes);
  for (const auto& loop : plan.loops.loops) {
    word = WordBytes(word, loop.strides[CellCopy::kFrom], loop.strides[CellCopy::kTo]);
  }
  StridedLoops<2> loops;
  loops.Wrap(plan.cell_bytes / word, {word, word});
  for (const auto& loop : plan.loops.loops) loops.Wrap(loop.size, loop.strides);
  VisitWord(word, [&]<typename Word>() {
    gpu::Launch(context, MoveCells<Word>, MoveBlocks(loops.Count()), kMoveThreads, 0, loops,
                loops.Count(), from, to);
  });
}

}  // namespace scull::math::detail
