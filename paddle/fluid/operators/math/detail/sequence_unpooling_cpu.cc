// The gradient of pooling. Threads share out the rows of dx.
#include <algorithm>

#include "paddle/fluid/operators/math/detail/byte_rows.h"
#include "paddle/fluid/operators/math/detail/sequence_pooling.h"
#include "paddle/fluid/operators/math/jit/sequence_pooling_kernels.h"

namespace scull::math::detail {
namespace {

template <typename T>
void Clear(Matrix<T> rows) {
  if (rows.stride == rows.columns) rows = {rows.data, 1, rows.rows * rows.columns};
  for (int64_t i = 0; i < rows.rows; ++i) std::fill_n(rows[i], rows.columns, T{0});
}

template <typename T>
void Unpool(const CpuContext& context, const Pooling& pooling, const Winners& winners,
            Matrix<const T> dout, Tensor* dx_tensor) {
  const auto& kernels = jit::Get<jit::SequencePoolingKernels<T>>(context);
  const Matrix<T> dx = StepRows<T>(*dx_tensor);
  const int64_t width = dx.columns;
  const auto for_each_run = [&](const auto& body) {
    ParallelForSequenceRuns(context, pooling.offsets, width, body);
  };

  if (pooling.takes_one_row()) {
    for_each_run([&](int64_t sequence, int64_t begin, int64_t end) {
      Clear(dx.Rows(begin, end - begin));
      const int64_t row = pooling.OneRow(sequence);
      if (row >= begin && row < end) std::copy_n(dout[sequence], width, dx[row]);
    });
  } else if (winners.index != nullptr) {
    const Matrix<const int32_t> index = StepRows<int32_t>(*winners.index);
    for_each_run([&](int64_t sequence, int64_t begin, int64_t end) {
      Clear(dx.Rows(begin, end - begin));
      for (int64_t j = 0; j < width; ++j) {
        const int64_t row = index[sequence][j];
        if (row >= begin && row < end) dx[row][j] = dout[sequence][j];
      }
    });
  } else if (IsExtreme(pooling.type)) {
    const Matrix<const T> x = StepRows<T>(*winners.x);
    const Matrix<const T> out = StepRows<T>(*winners.out);
    for_each_run([&](int64_t sequence, int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        kernels.route(x[row], out[sequence], dout[sequence], dx[row], width);
      }
    });
  } else {
    const jit::PoolSource<T> source = {.data = dout.data, .stride = dout.stride, .columns = width};
    const Matrix<std::byte> bytes = OuterRows(*dx_tensor);
    for_each_run([&](int64_t sequence, int64_t begin, int64_t end) {
      // The sum of one row divides it, and the others are copies.
      kernels.sum(source, sequence, sequence + 1,
                  pooling.Divisor<T>(pooling.offsets.Length(sequence)), dx[begin]);
      CopyRows(bytes[begin], 0, bytes.Rows(begin + 1, end - begin - 1));
    });
  }
}

}  // namespace

void UnpoolSequences(const CpuContext& context, const Pooling& pooling, const Winners& winners,
                     const Tensor& dout, Tensor* dx) {
  VisitFloat(dout.dtype(),
             [&]<typename T>() { Unpool(context, pooling, winners, StepRows<T>(dout), dx); });
}

}  // namespace scull::math::detail
