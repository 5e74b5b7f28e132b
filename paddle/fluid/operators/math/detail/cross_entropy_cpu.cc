#include <algorithm>
#include <cmath>
#include <cstring>

#include "paddle/fluid/operators/math/detail/cross_entropy.h"
#include "paddle/fluid/operators/math/jit/cross_entropy_kernels.h"
#include "paddle/fluid/operators/math/jit/softmax_kernels.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math::detail {
namespace {

constexpr int64_t kElementCost = 3;
// Shorter rows of logits are faster side by side, as the columns of a tile.
constexpr int64_t kShortestRow = 24;

// -sum(label ln p) of one line, where log(k) is ln p of class k.
template <typename T, typename Log>
T LineLoss(const CrossEntropyArrays<T>& a, int64_t line, const Log& log) {
  if (a.soft == nullptr) return a.Ignores(line) ? 0 : -log(a.hard[line]);
  const T* const weights = a.soft + a.First(line);
  double loss = 0;
  for (int64_t k = 0; k < a.lines.length; ++k) {
    const double weight = weights[k * a.lines.inner];
    if (weight != 0) loss -= weight * log(k);
  }
  return static_cast<T>(loss);
}

template <typename T>
void ProbabilityLoss(const CrossEntropyArrays<T>& a, int64_t line) {
  const T* const p = a.x + a.First(line);
  const int64_t stride = a.lines.inner;
  a.out[line] = LineLoss(a, line, [&](int64_t k) { return FiniteLog(std::log(p[k * stride])); });
  if (a.matched != nullptr) a.matched[line] = a.Ignores(line) ? 0 : p[a.hard[line] * stride];
}

template <typename T>
void ProbabilityGradient(const CrossEntropyArrays<T>& a, int64_t line) {
  const int64_t first = a.First(line);
  const int64_t stride = a.lines.inner;
  const int64_t last = first + a.lines.length * stride;
  const T scale = -a.dloss[line];
  if (a.soft != nullptr) {
    for (int64_t i = first; i < last; i += stride) {
      a.out[i] = a.soft[i] != 0 ? scale * a.soft[i] / a.x[i] : 0;
    }
    return;
  }
  if (stride == 1) {
    std::fill(a.out + first, a.out + last, 0);
  } else {
    for (int64_t i = first; i < last; i += stride) a.out[i] = 0;
  }
  if (a.Ignores(line)) return;
  const int64_t at = first + a.hard[line] * stride;
  a.out[at] = scale / a.x[at];
}

template <typename T>
T RowLoss(const jit::CrossEntropyKernels<T>& kernels, const CrossEntropyArrays<T>& a, int64_t row) {
  if (a.Ignores(row)) return 0;
  const int64_t classes = a.lines.length;
  const T* const x = a.x + row * classes;
  if (a.soft == nullptr) {
    const T logit = x[a.hard[row]];
    const auto [shift, sum] = kernels.sum_exponentials(x, classes, logit, nullptr);
    return static_cast<T>(shift - logit + std::log(sum));
  }
  const auto [shift, sum] = kernels.sum_exponentials(x, classes, x[0], nullptr);
  const auto [weights, logits] = kernels.weigh(x, a.soft + row * classes, classes, shift);
  return static_cast<T>(weights * std::log(sum) - logits);
}

template <typename T>
void RowGradient(const jit::CrossEntropyKernels<T>& kernels, const CrossEntropyArrays<T>& a,
                 int64_t row) {
  const int64_t classes = a.lines.length;
  const T* const x = a.x + row * classes;
  T* const dx = a.out + row * classes;
  if (a.Ignores(row)) return std::fill(dx, dx + classes, 0);
  const T* const soft = a.soft != nullptr ? a.soft + row * classes : nullptr;
  const int64_t label = soft != nullptr ? 0 : a.hard[row];
  const double sum = kernels.sum_exponentials(x, classes, x[label], dx).sum;
  const double weights = soft != nullptr ? kernels.weigh(x, soft, classes, 0).weights : 1;
  kernels.finish_gradient(dx, soft, classes, weights / sum, a.dloss[row]);
  if (soft == nullptr) dx[label] -= a.dloss[row];
}

// Turns a line's probabilities, which lie `pitch` apart, into its gradient.
template <typename T>
void ColumnGradient(const CrossEntropyArrays<T>& a, int64_t line, T* p, int64_t pitch) {
  const int64_t classes = a.lines.length;
  const T dloss = a.dloss[line];
  if (a.soft != nullptr) {
    const int64_t stride = a.lines.inner;
    const T* const soft = a.soft + a.First(line);
    double weights = 0;
    for (int64_t k = 0; k < classes; ++k) weights += soft[k * stride];
    for (int64_t k = 0; k < classes; ++k) {
      p[k * pitch] = dloss * (p[k * pitch] * static_cast<T>(weights) - soft[k * stride]);
    }
  } else if (a.Ignores(line)) {
    for (int64_t k = 0; k < classes; ++k) p[k * pitch] = 0;
  } else {
    p[a.hard[line] * pitch] -= 1;
    for (int64_t k = 0; k < classes; ++k) p[k * pitch] *= dloss;
  }
}

// Calls copy(offset, place in the tile, count) on the runs that are contiguous both in the tensor
// and in a tile whose columns are the lines from `first` on.
template <typename T, typename Copy>
void ForEachRun(const CrossEntropyArrays<T>& a, int64_t first, Matrix<T> tile, const Copy& copy) {
  const int64_t inner = a.lines.inner;
  for (int64_t c = 0, run = 1; c < tile.columns; c += run) {
    const int64_t start = a.First(first + c);
    if (inner > 1) run = std::min(tile.columns - c, inner - (first + c) % inner);
    if (run == 1) {  // a constant count spares the call of memcpy
      for (int64_t k = 0; k < tile.rows; ++k) copy(start + k * inner, tile[k] + c, 1);
    } else {
      for (int64_t k = 0; k < tile.rows; ++k) copy(start + k * inner, tile[k] + c, run);
    }
  }
}

// Copies lines side by side into a tile that stays in cache, and runs softmax down its columns.
template <typename T>
void RunTiles(const CpuContext& context, const CrossEntropyArrays<T>& a) {
  const auto& softmax = jit::Get<jit::SoftmaxKernels<T>>(context).forward;
  const int64_t classes = a.lines.length;
  const int64_t width =
      std::min(a.count(), RoundUp(std::min(jit::kSoftmaxTile / classes, int64_t{128}) + 1, 16));
  const int64_t tiles = CeilDiv(a.count(), width);
  const int64_t tasks = context.ThreadsFor(kElementCost * classes * a.count());
  Scratch scratch(context);
  T* const memory = scratch.Take<T>(tasks * classes * width);
  context.RunTasks(tasks, [&](int64_t task, int /*thread*/) {
    for (int64_t i = PartStart(tiles, tasks, task); i < PartStart(tiles, tasks, task + 1); ++i) {
      const int64_t first = i * width;
      const Matrix<T> tile{memory + task * classes * width, classes,
                           std::min(width, a.count() - first), width};
      ForEachRun(a, first, tile, [&](int64_t at, T* to, int64_t count) {
        std::memcpy(to, a.x + at, count * sizeof(T));
      });
      softmax.down_columns(a.dloss == nullptr, {tile.data, nullptr, tile.data}, classes,
                           tile.columns, width);
      if (a.dloss == nullptr) {
        for (int64_t c = 0; c < tile.columns; ++c) {
          a.out[first + c] = LineLoss(a, first + c, [&](int64_t k) { return tile[k][c]; });
        }
        continue;
      }
      for (int64_t c = 0; c < tile.columns; ++c) ColumnGradient(a, first + c, tile.data + c, width);
      ForEachRun(a, first, tile, [&](int64_t at, const T* from, int64_t count) {
        std::memcpy(a.out + at, from, count * sizeof(T));
      });
    }
  });
}

template <typename T>
void Run(const CpuContext& context, bool from_logits, const CrossEntropyArrays<T>& a) {
  for (int64_t line = 0; line < a.count(); ++line) {
    SCULL_ENFORCE(!a.HasBadLabel(line), kBadClassMessage, a.lines.length, a.hard[line], line);
  }
  if (from_logits && (a.lines.inner > 1 || a.lines.length < kShortestRow)) {
    return RunTiles(context, a);
  }
  const auto& kernels = jit::Get<jit::CrossEntropyKernels<T>>(context);
  const bool gradient = a.dloss != nullptr;
  const bool whole_lines = from_logits || gradient || a.soft != nullptr;
  const int64_t cost = 16 + (whole_lines ? kElementCost * a.lines.length : 0);
  context.ParallelFor(a.count(), cost, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      if (!from_logits) {
        gradient ? ProbabilityGradient(a, line) : ProbabilityLoss(a, line);
      } else if (gradient) {
        RowGradient(kernels, a, line);
      } else {
        a.out[line] = RowLoss(kernels, a, line);
      }
    }
  });
}

}  // namespace

void CrossEntropy(const CpuContext& context, const CrossEntropyCall& call) {
  VisitFloat(call.x.dtype(),
             [&]<typename T>() { Run(context, call.options.from_logits, call.Arrays<T>()); });
}

}  // namespace scull::math::detail
