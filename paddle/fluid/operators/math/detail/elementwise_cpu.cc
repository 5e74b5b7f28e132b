#include "paddle/fluid/operators/math/detail/elementwise_cpu.h"

#include <algorithm>
#include <numeric>

#include "paddle/fluid/operators/math/detail/binary_math.h"
#include "paddle/fluid/operators/math/detail/numbers.h"

namespace scull::math::detail {
namespace {

template <BinaryOp kOp, typename T, typename Out>
void PlainLoop(jit::Operand<T> x, jit::Operand<T> y, Matrix<Out> out) {
  const int64_t x_step = x.one_per_row ? 0 : 1;
  const int64_t y_step = y.one_per_row ? 0 : 1;
  for (int64_t row = 0; row < out.rows; ++row) {
    const T* const a = x.data + row * x.stride;
    const T* const b = y.data + row * y.stride;
    for (int64_t i = 0; i < out.columns; ++i) {
      out[row][i] = static_cast<Out>(Evaluate<kOp>(a[i * x_step], b[i * y_step]));
    }
  }
}

// `kernel`, unless it is null and `op` is among `ops`.
template <typename T, typename Out, BinaryOp... kOps>
jit::BinaryKernel<T, Out> OrPlainLoop(jit::BinaryKernel<T, Out> kernel, BinaryOps<kOps...> /*ops*/,
                                      BinaryOp op) {
  if (kernel == nullptr) ((kernel = op == kOps ? &PlainLoop<kOps, T, Out> : kernel), ...);
  return kernel;
}

// A narrow row that repeats, such as the bias of a channels-last image, would leave most of each
// vector idle. So several rows become one, with as many copies of the repeated one side by side.
template <typename T, typename Out>
void CombineBlock(jit::BinaryKernel<T, Out> kernel, jit::Operand<T> x, jit::Operand<T> y,
                  Matrix<Out> out) {
  constexpr int64_t kLanes = 16;
  constexpr int64_t kNarrow = 128;
  constexpr int64_t kWideEnough = 256;
  const int64_t width = out.columns;
  jit::Operand<T>& repeated = x.stride == 0 ? x : y;
  jit::Operand<T>& packed = x.stride == 0 ? y : x;
  if (width > kNarrow || x.one_per_row || y.one_per_row || repeated.stride != 0 ||
      packed.stride != width || out.stride != width) {
    return kernel(x, y, out);
  }
  int64_t copies = kLanes / std::gcd(width, kLanes);
  while (copies * width < kWideEnough) copies *= 2;
  const int64_t wide_rows = out.rows / copies;
  if (wide_rows < 2) return kernel(x, y, out);

  alignas(64) T tile[kNarrow * kLanes];
  const int64_t wide = copies * width;
  std::copy_n(repeated.data, width, tile);
  for (int64_t filled = width; filled < wide; filled *= 2) std::copy_n(tile, filled, tile + filled);
  repeated.data = tile;
  packed.stride = wide;
  kernel(x, y, {out.data, wide_rows, wide, wide});
  const int64_t done = wide_rows * wide;
  const int64_t rest = out.rows * width - done;
  packed.data += done;
  if (rest > 0) kernel(x, y, {out.data + done, 1, rest, rest});
}

// The two inner loops go to the kernel as a block; a thread's range may cut a row at either end.
template <typename T, typename Out>
void CombineBlocks(const CpuContext& context, jit::BinaryKernel<T, Out> kernel, int64_t cost,
                   const Broadcast& broadcast, const Tensor& x, const Tensor& y, Tensor* out) {
  const Broadcast::Loop& across = broadcast.loops[0];
  const Broadcast::Loop& down = broadcast.loops[1];
  const auto* const x_data = reinterpret_cast<const T*>(x.raw_data());
  const auto* const y_data = reinterpret_cast<const T*>(y.raw_data());
  auto* const out_data = reinterpret_cast<Out*>(out->raw_data());
  context.ParallelFor(out->numel(), cost, [&](int64_t begin, int64_t end) {
    while (begin < end) {
      const int64_t columns = std::min(across.size - begin % across.size, end - begin);
      const int64_t rows_left = down.size - begin / across.size % down.size;
      const int64_t rows = columns < across.size ? 1 : std::min(rows_left, (end - begin) / columns);
      const Broadcast::Offsets at = broadcast.At(begin);
      CombineBlock<T, Out>(kernel, {x_data + at[kX], down.strides[kX], across.strides[kX] == 0},
                           {y_data + at[kY], down.strides[kY], across.strides[kY] == 0},
                           {out_data + at[kOut], rows, columns, down.strides[kOut]});
      begin += rows * columns;
    }
  });
}

template <typename T>
void CheckDivisors(Matrix<const T> divisors) {
  for (int64_t row = 0; row < divisors.rows; ++row) {
    const T* const end = divisors[row] + divisors.columns;
    SCULL_ENFORCE(std::find(divisors[row], end, 0) == end, "{}", kDivisionByZero);
  }
}

}  // namespace

template <typename T>
jit::BinaryKernel<T> FindArithmetic(const CpuContext& context, BinaryOp op) {
  const auto vector_form = jit::Get<jit::ElementwiseKernels<T>>(context).binary(op);
  return OrPlainLoop(OrPlainLoop(vector_form, CheapOps<T>(), op), CostlyOps<T>(), op);
}

template jit::BinaryKernel<float> FindArithmetic(const CpuContext&, BinaryOp);
template jit::BinaryKernel<double> FindArithmetic(const CpuContext&, BinaryOp);
template jit::BinaryKernel<int32_t> FindArithmetic(const CpuContext&, BinaryOp);
template jit::BinaryKernel<int64_t> FindArithmetic(const CpuContext&, BinaryOp);

void Combine(const CpuContext& context, BinaryOp op, const Broadcast& broadcast, const Tensor& x,
             const Tensor& y, Tensor* out) {
  constexpr int64_t kCheap = 2;
  constexpr int64_t kCostly = 32;
  if (x.dtype() == DataType::kBool) {
    const auto kernel = jit::Get<jit::ElementwiseKernels<BoolByte>>(context).binary(op);
    return CombineBlocks(context, OrPlainLoop(kernel, Logic(), op), kCheap, broadcast, x, y, out);
  }
  VisitNumber(x.dtype(), [&]<typename T>() {
    if (Compares(op)) {
      const auto kernel = jit::Get<jit::ElementwiseKernels<T>>(context).comparison(op);
      return CombineBlocks(context, OrPlainLoop(kernel, Comparisons(), op), kCheap, broadcast, x, y,
                           out);
    }
    if constexpr (std::is_integral_v<T>) {
      if (Divides(op)) CheckDivisors(y.matrix<T>());
    }
    CombineBlocks(context, FindArithmetic<T>(context, op), CostlyOps<T>::Has(op) ? kCostly : kCheap,
                  broadcast, x, y, out);
  });
}

void Scale(const CpuContext& context, const ScaleOptions& options, const Tensor& x, Tensor* y) {
  VisitNumber(x.dtype(), [&]<typename T>() {
    const auto& kernels = jit::Get<jit::ElementwiseKernels<T>>(context);
    context.ParallelFor(x.numel(), /*item_cost=*/1, [&](int64_t begin, int64_t end) {
      kernels.affine(Affine<T>(options), x.data<T>() + begin, y->data<T>() + begin, end - begin);
    });
  });
}

}  // namespace scull::math::detail
