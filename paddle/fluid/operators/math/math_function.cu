#include <cstring>

#include "paddle/fluid/operators/math/detail/gpu_words.h"
#include "paddle/fluid/operators/math/detail/math_function.h"

namespace scull::math::detail {
namespace {

template <typename Word>
__global__ void FillWords(Word value, Matrix<std::byte> rows, int64_t words) {
  for (int64_t i : gpu::GridStride(rows.rows * words)) {
    const int64_t row = i / words;
    reinterpret_cast<Word*>(rows[row])[i - row * words] = value;
  }
}

}  // namespace

void Fill(const GpuContext& context, const FillPattern& pattern, Matrix<std::byte> rows) {
  // The widest words that the rows start on, and then narrower ones for what is left of each.
  for (int64_t word = WordBytes(rows.data, rows.stride); rows.columns > 0;
       word = WordBytes(rows.columns)) {
    const int64_t words = rows.columns / word;
    VisitWord(word, [&]<typename Word>() {
      Word value;
      std::memcpy(&value, pattern.data(), sizeof(Word));
      gpu::LaunchElementwise(context, FillWords<Word>, rows.rows * words, value, rows, words);
    });
    rows = rows.Columns(words * word, rows.columns % word);
  }
}

}  // namespace scull::math::detail
