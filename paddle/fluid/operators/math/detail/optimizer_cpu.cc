#include <algorithm>

#include "paddle/fluid/operators/math/jit/optimizer_kernels.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math::detail {
namespace {

template <typename T>
class Walker {
 public:
  Walker(const CpuContext& context, const OptimizerPass<T>& pass)
      : pass_(pass),
        coefficients_(pass.Trusted()),
        update_(jit::Get<jit::OptimizerKernels<T>>(context).update(pass.formula)) {}

  void Elements(int64_t first, int64_t count, const T* gradient) const {
    if (count > 0) update_(coefficients_, pass_.arrays, first, count, gradient);
  }

  // Some of the gradient's rows. In a large table each is a cache miss in every array.
  void ListedRows(int64_t begin, int64_t end) const {
    constexpr int64_t kAhead = 4;
    for (int64_t i = begin; i < end; ++i) {
      if (i + kAhead < end) Prefetch(pass_.rows[i + kAhead]);
      ListedRow(i);
    }
  }

  // Some of the parameter's rows, listed or not.
  void AllRows(int64_t begin, int64_t end) const {
    const int64_t* const rows = pass_.rows;
    int64_t i = std::lower_bound(rows, rows + pass_.row_count, begin) - rows;
    for (; i < pass_.row_count && rows[i] < end; begin = rows[i++] + 1) {
      Elements(begin * pass_.width, (rows[i] - begin) * pass_.width, nullptr);
      ListedRow(i);
    }
    Elements(begin * pass_.width, (end - begin) * pass_.width, nullptr);
  }

 private:
  void ListedRow(int64_t i) const {
    Elements(pass_.rows[i] * pass_.width, pass_.width, pass_.gradient + i * pass_.width);
  }

  // The start of a row; the hardware follows a long one by itself.
  void Prefetch(int64_t row) const {
    constexpr int64_t kLine = 64 / sizeof(T);
    const int64_t first = row * pass_.width;
    for (int64_t at = first; at < first + std::min(pass_.width, 8 * kLine); at += kLine) {
      __builtin_prefetch(pass_.arrays.parameter + at, /*write=*/1);
      for (const T* state : pass_.arrays.states) {
        if (state != nullptr) __builtin_prefetch(state + at, /*write=*/1);
      }
    }
  }

  const OptimizerPass<T>& pass_;
  Coefficients<T> coefficients_;
  typename jit::OptimizerKernels<T>::Update update_;
};

}  // namespace

template <typename T>
void RunPass(const CpuContext& context, const OptimizerPass<T>& pass) {
  const Walker<T> walker(context, pass);
  const int64_t cost = 3 + 2 * StateCount(pass.formula);
  if (pass.lazy) {
    context.ParallelFor(pass.row_count, cost * pass.width,
                        [&](int64_t begin, int64_t end) { walker.ListedRows(begin, end); });
  } else if (pass.sparse) {
    context.ParallelFor(pass.height, cost * pass.width,
                        [&](int64_t begin, int64_t end) { walker.AllRows(begin, end); });
  } else {
    constexpr int64_t kBlock = 64;  // so that the threads' vectors stay aligned
    context.ParallelFor(
        CeilDiv(pass.width, kBlock), cost * kBlock, [&](int64_t begin, int64_t end) {
          const int64_t first = begin * kBlock;
          walker.Elements(first, std::min(end * kBlock, pass.width) - first, pass.gradient + first);
        });
  }
}

template void RunPass(const CpuContext&, const OptimizerPass<float>&);
template void RunPass(const CpuContext&, const OptimizerPass<double>&);

}  // namespace scull::math::detail
