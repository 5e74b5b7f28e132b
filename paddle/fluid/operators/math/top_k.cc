#include "paddle/fluid/operators/math/top_k.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/shapes.h"
#include "paddle/fluid/operators/math/detail/top_k.h"
#include "paddle/fluid/operators/math/jit/beam_search_kernels.h"
#include "paddle/fluid/operators/math/jit/top_k_kernels.h"
#include "paddle/fluid/operators/math/math_function.h"

namespace scull::math {
namespace {

using detail::ScoresHigher;
using detail::WithColumns;

// Up to this k, shifting a sorted list costs less than partitioning does.
constexpr int64_t kLongestList = 48;

// Both methods hold a bar, the k-th best so far, and pass over whole vectors that do not beat it.
template <typename T>
class RowSelector {
 public:
  using Entry = detail::Ranked<T, int64_t>;

  RowSelector(const CpuContext& context, int64_t width, int64_t k)
      : kernels_(jit::Get<jit::BeamSearchKernels<T>>(context)), width_(width), k_(k) {}

  // Keeps the outputs sorted as it goes.
  void ByInsertion(const T* row, T* values, int64_t* indices) const {
    const auto insert = [&](int64_t column, int64_t place) {
      const T value = row[column];
      for (; place > 0 && ScoresHigher(value, values[place - 1]); --place) {
        values[place] = values[place - 1];
        indices[place] = indices[place - 1];
      }
      values[place] = value;
      indices[place] = column;
    };
    for (int64_t column = 0; column < k_; ++column) insert(column, column);
    for (int64_t column = k_; (column = NextAbove(row, column, values[k_ - 1])) < width_;
         ++column) {
      insert(column, k_ - 1);
    }
  }

  // Collects contenders in `pool`, which has room for 2 k, and drops the worse half when it is
  // full.
  void ByPartition(const T* row, Entry* pool, T* values, int64_t* indices) const {
    const auto by_rank = [](const Entry& a, const Entry& b) { return a.Outranks(b); };
    int64_t column = 0;
    int64_t size = 0;
    for (; column < std::min(2 * k_, width_); ++column) pool[size++] = {row[column], column};
    while (size > k_) {
      std::nth_element(pool, pool + k_ - 1, pool + size, by_rank);
      const T bar = pool[k_ - 1].score;
      for (size = k_; size < 2 * k_ && (column = NextAbove(row, column, bar)) < width_; ++column) {
        pool[size++] = {row[column], column};
      }
    }
    std::sort(pool, pool + k_, by_rank);
    for (int64_t i = 0; i < k_; ++i) {
      values[i] = pool[i].score;
      indices[i] = pool[i].column;
    }
  }

 private:
  // The first column from `column` on that ranks above `bar`; the width if there is none.
  int64_t NextAbove(const T* row, int64_t column, T bar) const {
    constexpr T kInfinity = std::numeric_limits<T>::infinity();
    if (std::isnan(bar)) return width_;
    // The search also stops at ties. After one, it moves up so as to pass over the rest.
    for (T stop = bar; column < width_; ++column, stop = std::nextafter(bar, kInfinity)) {
      column = kernels_.find_outside(row, column, width_, -kInfinity, stop);
      if (column == width_ || ScoresHigher(row[column], bar)) break;
    }
    return column;
  }

  const jit::BeamSearchKernels<T>& kernels_;
  int64_t width_;
  int64_t k_;
};

template <typename T>
void SelectRows(const CpuContext& context, Matrix<const T> x, Matrix<T> values,
                Matrix<int64_t> indices) {
  constexpr int64_t kCostOfAPlace = 256;
  const int64_t k = values.columns;
  const RowSelector<T> select(context, x.columns, k);
  const auto by_sweeps = jit::Get<jit::TopKKernels<T>>(context).by_sweeps;
  context.ParallelFor(x.rows, x.columns + kCostOfAPlace * k, [&](int64_t begin, int64_t end) {
    if (k <= kLongestList) {
      for (int64_t r = begin; r < end; ++r) {
        if (by_sweeps(x[r], x.columns, k, values[r], indices[r])) continue;
        select.ByInsertion(x[r], values[r], indices[r]);
      }
      return;
    }
    Scratch scratch(context);
    auto* const pool = scratch.Take<typename RowSelector<T>::Entry>(2 * k);
    for (int64_t r = begin; r < end; ++r) select.ByPartition(x[r], pool, values[r], indices[r]);
  });
}

}  // namespace

template <typename Context>
void TopKFunctor<Context>::operator()(const Context& context, const Tensor& x, Tensor* values,
                                      Tensor* indices) const {
  ArgumentCheck check(context, "top_k");
  check.Input("x", x, {.strided = true}).FloatOrHalf().MinRank(1);
  SCULL_ENFORCE(options_.k >= 0 && options_.k <= x.columns(),
                "top_k: k must be from 0 to {} for {}, got {}", x.columns(), x, options_.k);
  const Shape shape = WithColumns(x.shape(), options_.k);
  const ArgumentCheck::Rules rules = {.lod = x.rank() > 1 ? x.lod() : Lod()};
  check.Output("values", values, x.dtype(), shape, rules);
  check.Output("indices", indices, DataType::kInt64, shape, rules);
  if (values->numel() > 0) detail::TopK(context, x, values, indices);
}

template <typename Context>
void TopKGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                          const Tensor& indices, const Tensor& dvalues,
                                          Tensor* dx) const {
  ArgumentCheck check(context, "top_k_grad");
  check.Input("x", x, {.strided = true}).FloatOrHalf().MinRank(1);
  check.Input("indices", indices).Type(DataType::kInt64).Dims(WithColumns(x.shape(), -1));
  check.Input("dvalues", dvalues).Type(x.dtype()).Dims(indices.shape());
  check.Output("dx", dx, x.dtype(), x.shape(), {.strided = true, .lod = x.lod()});
  SetConstantFunctor<Context>(0.0)(context, dx);
  if (indices.numel() > 0) detail::ScatterColumns(context, indices, dvalues, dx);
}

SCULL_INSTANTIATE_FUNCTOR(TopKFunctor);
SCULL_INSTANTIATE_FUNCTOR(TopKGradFunctor);

void detail::TopK(const CpuContext& context, const Tensor& x, Tensor* values, Tensor* indices) {
  VisitFloat(x.dtype(), [&]<typename T>() {
    SelectRows(context, x.matrix<T>(), values->matrix<T>(), indices->matrix<int64_t>());
  });
}

void detail::ScatterColumns(const CpuContext& context, const Tensor& indices, const Tensor& values,
                            Tensor* out) {
  const Matrix<const int64_t> columns = indices.matrix<int64_t>();
  VisitFloat(values.dtype(), [&]<typename T>() {
    const Matrix<const T> from = values.matrix<T>();
    const Matrix<T> to = out->matrix<T>();
    context.ParallelFor(from.rows, 16 * from.columns, [&](int64_t begin, int64_t end) {
      for (int64_t r = begin; r < end; ++r) {
        for (int64_t j = 0; j < from.columns; ++j) {
          const int64_t column = columns[r][j];
          SCULL_ENFORCE(column >= 0 && column < to.columns, kBadColumnMessage, column, r,
                        to.columns);
          to[r][column] = from[r][j];
        }
      }
    });
  });
}

}  // namespace scull::math
