#include "paddle/fluid/operators/math/context_project.h"

#include <cstring>
#include <limits>

#include "paddle/fluid/operators/math/detail/axis_sum.h"
#include "paddle/fluid/operators/math/detail/byte_rows.h"
#include "paddle/fluid/operators/math/detail/context_project.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/jit/sum_kernels.h"

namespace scull::math {

int64_t detail::CheckProjection(ArgumentCheck& check, const ContextWindow& window, const Tensor& x,
                                const Tensor* padding) {
  SCULL_ENFORCE(window.length >= 1,
                "context_project: the window's length must be 1 or more, got {}", window.length);
  RaggedInput(check, "x", x, {.strided = true})
      .FloatOrHalf()
      .Rank(2)
      .Must(x.columns() <= std::numeric_limits<int64_t>::max() / window.length,
            "be narrower for this window");
  check.Input("padding", padding, {.strided = true})
      .Type(x.dtype())
      .Dims({window.padding_rows(), x.columns()});
  return window.length * x.columns();
}

detail::Projection detail::ProjectionOf(const DeviceContext& context, const ContextWindow& window,
                                        const Tensor& x, const Tensor* padding, Scratch& scratch) {
  return {window, RowOffsetsOf(context, x.lod(), scratch), ByteRows(x),
          padding != nullptr ? ByteRows(*padding) : Matrix<const std::byte>()};
}

template <typename Context>
void ContextProjectFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                                const Tensor* padding, Tensor* columns) const {
  ArgumentCheck check(context, "context_project");
  const int64_t width = detail::CheckProjection(check, window_, x, padding);
  check.Output("columns", columns, x.dtype(), {x.dim(0), width}, {.strided = true, .lod = x.lod()});
  if (columns->numel() == 0) return;
  Scratch scratch(context);
  detail::Project(context, detail::ProjectionOf(context, window_, x, padding, scratch),
                  detail::ByteRows(columns));
}

template <typename Context>
void ContextProjectGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                                    const Tensor& dcolumns, Tensor* dx,
                                                    Tensor* dpadding) const {
  ArgumentCheck check(context, "context_project_grad");
  const DataType dtype = x.dtype();
  const int64_t width = detail::CheckProjection(check, window_, x, /*padding=*/nullptr);
  check.Input("dcolumns", dcolumns, {.strided = true}).Type(dtype).Dims({x.dim(0), width});
  check.OptionalOutput("dx", dx, dtype, x.shape(), {.strided = true, .lod = x.lod()});
  check.OptionalOutput("dpadding", dpadding, dtype, {window_.padding_rows(), x.columns()});
  if (width == 0) return;

  Scratch scratch(context);
  const detail::RowOffsets offsets = detail::RowOffsetsOf(context, x.lod(), scratch);
  if (dpadding == nullptr || dpadding->numel() == 0) {
    return detail::Unproject(context, window_, offsets, dcolumns, dx, /*shares=*/nullptr);
  }
  Tensor shares(scratch.allocator());
  shares.Resize(context, IsHalf(dtype) ? DataType::kFloat32 : dtype,
                {offsets.sequences, window_.padding_rows(), x.columns()});
  detail::Unproject(context, window_, offsets, dcolumns, dx, &shares);
  detail::SumAxis(context, {.count = offsets.sequences, .inner = dpadding->numel()}, shares,
                  dpadding);
}

SCULL_INSTANTIATE_FUNCTOR(ContextProjectFunctor);
SCULL_INSTANTIATE_FUNCTOR(ContextProjectGradFunctor);

void detail::ProjectRows(const Projection& projection, int64_t first_row,
                         Matrix<std::byte> columns) {
  const Matrix<const std::byte> x = projection.x;
  const ContextWindow window = projection.window;
  if (x.columns == 0) return;
  const auto project_run = [&](int64_t sequence, int64_t begin, int64_t end) {
    const int64_t start = projection.offsets[sequence];
    const int64_t steps = projection.offsets.Length(sequence);
    for (int64_t row = begin; row < end; ++row) {
      const int64_t step = row - start + window.start;
      std::byte* const to = columns[row - first_row];
      if (step >= 0 && step + window.length <= steps && x.stride == x.columns) {
        std::memcpy(to, x[start + step], columns.columns);
        continue;
      }
      for (int64_t j = 0; j < window.length; ++j) {
        if (const std::byte* from = projection.Source(start, steps, step + j)) {
          std::memcpy(to + j * x.columns, from, x.columns);
        } else {
          std::memset(to + j * x.columns, 0, x.columns);
        }
      }
    }
  };
  ForEachSequenceRun(projection.offsets, first_row, first_row + columns.rows, project_run);
}

void detail::Project(const CpuContext& context, const Projection& projection,
                     Matrix<std::byte> columns) {
  context.ParallelFor(columns.rows, columns.columns / 2, [&](int64_t begin, int64_t end) {
    ProjectRows(projection, begin, columns.Rows(begin, end - begin));
  });
}

void detail::Unproject(const CpuContext& context, const ContextWindow& window,
                       const RowOffsets& offsets, const Tensor& dcolumns, Tensor* dx,
                       Tensor* shares) {
  VisitFloat(dcolumns.dtype(), [&]<typename T>() {
    const auto sum = jit::Get<jit::SumKernels<T>>(context).columns;
    const int64_t cost = dcolumns.columns();
    const ProjectionGrad<T> grad = {window, offsets, dcolumns.matrix<T>(), cost / window.length};
    if (dx != nullptr) {
      const Matrix<T> to = dx->matrix<T>();
      ParallelForSequenceRuns(context, offsets, cost,
                              [&](int64_t sequence, int64_t begin, int64_t end) {
                                for (int64_t row = begin; row < end; ++row) {
                                  sum(grad.Copies(sequence, row - offsets[sequence]), to[row]);
                                }
                              });
    }
    if (shares != nullptr) {
      const Matrix<T> to = shares->matrix<T>();
      context.ParallelFor(to.rows, cost, [&](int64_t begin, int64_t end) {
        for (int64_t item = begin; item < end; ++item) sum(grad.PaddingCopies(item), to[item]);
      });
    }
  });
}

}  // namespace scull::math
