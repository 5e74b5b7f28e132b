#include "paddle/fluid/operators/math/detail/elementwise_gpu.h"
#include "paddle/fluid/operators/math/detail/selected_rows_functor.h"

namespace scull::math::detail {
namespace {

template <typename T>
__global__ void __launch_bounds__(gpu::kElementwiseThreads)
    UpdatePacks(RowOperation operation, const int64_t* rows, Matrix<const T> values,
                Matrix<T> dense) {
  constexpr int N = gpu::kPackSize<T>;
  const int64_t packs = CeilDiv(values.columns, N);
  for (int64_t item : gpu::GridStride(values.rows * packs)) {
    const int64_t i = item / packs;
    const int64_t row = rows[i];
    if (row >= dense.rows) continue;
    const int64_t column = (item - i * packs) * N;
    const int64_t count = values.columns - column;
    const auto s = LoadUpTo<N>(values[i] + column, count);
    const auto d = operation.op == BinaryOp::kSecond ? s : LoadUpTo<N>(dense[row] + column, count);
    StoreUpTo(dense[row] + column, count,
              operation.sparse_first ? Apply<T>(operation.op, s, d) : Apply<T>(operation.op, d, s));
  }
}

}  // namespace

void UpdateRows(const GpuContext& context, RowOperation operation, const int64_t* rows,
                const Tensor& values, Tensor* dense) {
  VisitGpuNumber(values.dtype(), [&]<typename T>() {
    const int64_t packs = values.rows() * CeilDiv(values.columns(), gpu::kPackSize<T>);
    gpu::LaunchElementwise(context, UpdatePacks<T>, packs, operation, rows, values.matrix<T>(),
                           dense->matrix<T>());
  });
}

}  // namespace scull::math::detail
