#include <algorithm>

#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/detail/optional_data.h"
#include "paddle/fluid/operators/math/detail/parallel_runs.h"
#include "paddle/fluid/operators/math/detail/picked_rows.h"
#include "paddle/fluid/operators/math/jit/picked_rows_kernels.h"

namespace scull::math::detail {
namespace {

// Rows go to the kernels in pieces of this many, which also keeps the chains of roundings short.
constexpr int64_t kPiece = 64;

// Adds multiples of rows to `out`.
template <typename T>
class Combination {
 public:
  Combination(const CpuContext& context, int64_t width)
      : kernels_(jit::Get<jit::PickedRowsKernels<T>>(context)), width_(width) {}

  void Add(T factor, const T* row, T* out) {
    __builtin_prefetch(row);
    factors_[count_] = factor;
    rows_[count_] = row;
    if (++count_ == kPiece) Finish(out);
  }

  // Due before `out` is read, or another takes its place.
  void Finish(T* out) {
    if (count_ > 0) kernels_.add_rows(factors_, rows_, count_, width_, out);
    count_ = 0;
  }

 private:
  const jit::PickedRowsKernels<T>& kernels_;
  int64_t width_;
  int64_t count_ = 0;
  T factors_[kPiece];
  const T* rows_[kPiece];
};

template <typename T>
void AddDots(const CpuContext& context, Picks picks, Matrix<const T> x, Matrix<const T> weight,
             const T* bias, Matrix<T> t) {
  const auto& kernels = jit::Get<jit::PickedRowsKernels<T>>(context);
  const auto add_run = [&](int64_t i, int64_t begin, int64_t end) {
    for (int64_t j = begin; j < end;) {
      const T* rows[kPiece];
      T* targets[kPiece];
      int64_t count = 0;
      for (; j < end && count < kPiece; ++j) {
        const int64_t k = picks[i][j];
        if (k == kNoRow) continue;
        if (bias != nullptr) t[i][j] += bias[k];
        __builtin_prefetch(weight[k]);
        rows[count] = weight[k];
        targets[count++] = t[i] + j;
      }
      if (count > 0 && x.columns > 0) kernels.add_dots(x[i], rows, count, x.columns, targets);
    }
  };
  if (t.columns > 0) ParallelForRuns(context, t.rows, t.columns, x.columns + 8, add_run);
}

template <typename T>
void SumByGroup(const CpuContext& context, const RowGroups<Occurrences>& groups, Matrix<const T> t,
                Matrix<const T> x, bool by_id, Matrix<T> sums) {
  const std::span<const int64_t> starts = groups.members.starts;
  const std::span<const int64_t> positions = groups.members.positions;
  const auto first_group_from = [&](int64_t term) {
    return std::lower_bound(starts.begin(), starts.end(), term) - starts.begin();
  };
  // Threads share out the terms, not the groups: those of a tree's root are in every sample.
  context.ParallelFor(std::ssize(positions), sums.columns + 8, [&](int64_t begin, int64_t end) {
    Combination<T> combination(context, sums.columns);
    const int64_t last = first_group_from(end);
    for (int64_t group = first_group_from(begin); group < last; ++group) {
      T* const out = sums[by_id ? groups.ids[group] : group];
      const auto members = positions.subspan(starts[group], starts[group + 1] - starts[group]);
      if (x.data == nullptr) {
        double total = *out;
        for (const int64_t at : members) total += t.data[at];
        *out = static_cast<T>(total);
        continue;
      }
      for (const int64_t at : members) combination.Add(t.data[at], x[at / t.columns], out);
      combination.Finish(out);
    }
  });
}

}  // namespace

void AddPickedDots(const CpuContext& context, Picks picks, const Tensor* x, const Tensor* weight,
                   const Tensor* bias, Tensor* t) {
  VisitFloat(t->dtype(), [&]<typename T>() {
    AddDots<T>(context, picks, MatrixOrNone<T>(x), MatrixOrNone<T>(weight), DataOrNull<T>(bias),
               t->matrix<T>());
  });
}

void AddPickedRows(const CpuContext& context, Picks picks, const Tensor& t, const Tensor& weight,
                   Tensor* dx) {
  if (dx->numel() == 0) return;
  VisitFloat(t.dtype(), [&]<typename T>() {
    const Matrix<const T> factors = t.matrix<T>();
    const Matrix<const T> rows = weight.matrix<T>();
    const Matrix<T> out = dx->matrix<T>();
    context.ParallelFor(out.rows, picks.columns * out.columns, [&](int64_t begin, int64_t end) {
      Combination<T> combination(context, out.columns);
      for (int64_t i = begin; i < end; ++i) {
        for (int64_t j = 0; j < picks.columns; ++j) {
          if (picks[i][j] != kNoRow) combination.Add(factors[i][j], rows[picks[i][j]], out[i]);
        }
        combination.Finish(out[i]);
      }
    });
  });
}

void AddGroups(const CpuContext& context, const RowGroups<Occurrences>& groups, const Tensor& t,
               const Tensor* x, bool by_id, Tensor* sums) {
  if (sums->numel() == 0) return;
  VisitFloat(t.dtype(), [&]<typename T>() {
    SumByGroup<T>(context, groups, t.matrix<T>(), MatrixOrNone<T>(x), by_id, sums->matrix<T>());
  });
}

}  // namespace scull::math::detail
