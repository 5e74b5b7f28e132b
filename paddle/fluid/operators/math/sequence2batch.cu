#include "paddle/fluid/operators/math/detail/gpu_words.h"
#include "paddle/fluid/operators/math/detail/sequence2batch.h"

namespace scull::math::detail {
namespace {

template <typename Word>
__global__ void __launch_bounds__(kMoveThreads)
    MoveIndexedRows(bool gather, const int64_t* index, int64_t count, Matrix<const std::byte> from,
                    Matrix<std::byte> to) {
  const int64_t words = to.columns / sizeof(Word);
  MoveWords<Word>(blockIdx.x, count * words, [&](int64_t i) {
    const int64_t position = i / words;
    const int64_t column = (i - position * words) * sizeof(Word);
    const int64_t row = index[position];
    return WordMove{from[gather ? row : position] + column, to[gather ? position : row] + column};
  });
}

}  // namespace

void CopyIndexedRows(const GpuContext& context, const IndexedCopy& copy) {
  Scratch scratch(context);
  const int64_t* index = scratch.Upload(copy.index);
  const int64_t count = std::ssize(copy.index);
  const int64_t word =
      WordBytes(copy.from.data, copy.from.stride, copy.to.data, copy.to.stride, copy.to.columns);
  VisitWord(word, [&]<typename Word>() {
    gpu::Launch(context, MoveIndexedRows<Word>, MoveBlocks(count * copy.to.columns / word),
                kMoveThreads, 0, copy.direction == RowCopy::kGather, index, count, copy.from,
                copy.to);
  });
}

}  // namespace scull::math::detail
