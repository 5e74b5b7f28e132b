#include <algorithm>

#include "paddle/fluid/operators/math/detail/concat_and_split.h"
#include "paddle/fluid/operators/math/detail/gpu_words.h"

namespace scull::math::detail {
namespace {

// The bands of one launch travel as its argument, which spares an upload.
struct Batch {
  static constexpr int kBands = 64;

  int count;
  int64_t first_block[kBands];
  BandCopy bands[kBands];
};

// Each band has blocks in proportion to its size.
template <typename Word>
__global__ void __launch_bounds__(kMoveThreads) CopyBatch(Batch batch, int64_t rows) {
  int index = 0;
  for (int step = Batch::kBands / 2; step > 0; step /= 2) {
    if (index + step < batch.count && batch.first_block[index + step] <= blockIdx.x) index += step;
  }
  const BandCopy band = batch.bands[index];
  const int64_t words = band.width / sizeof(Word);
  MoveWords<Word>(blockIdx.x - batch.first_block[index], rows * words, [&](int64_t i) {
    const int64_t row = i / words;
    const int64_t column = (i - row * words) * sizeof(Word);
    return WordMove{band.from + row * band.from_stride + column,
                    band.to + row * band.to_stride + column};
  });
}

}  // namespace

void CopyBands(const GpuContext& context, int64_t rows, std::span<const BandCopy> bands) {
  while (!bands.empty()) {
    Batch batch{};
    batch.count = static_cast<int>(std::min<size_t>(bands.size(), Batch::kBands));
    int64_t word = kWidestWord;
    for (const BandCopy& band : bands.first(batch.count)) {
      word = WordBytes(word, band.from, band.from_stride, band.to, band.to_stride, band.width);
    }
    int64_t blocks = 0;
    for (int i = 0; i < batch.count; ++i) {
      batch.bands[i] = bands[i];
      batch.first_block[i] = blocks;
      blocks += MoveBlocks(rows * bands[i].width / word);
    }
    VisitWord(word, [&]<typename Word>() {
      gpu::Launch(context, CopyBatch<Word>, blocks, kMoveThreads, 0, batch, rows);
    });
    bands = bands.subspan(batch.count);
  }
}

}  // namespace scull::math::detail
