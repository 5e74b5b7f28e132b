#include "paddle/fluid/operators/math/where.h"

#include <algorithm>
#include <cstring>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/where.h"

namespace scull::math {
namespace {

// Declares the inputs, and returns the shape that they broadcast to.
Shape CheckInputs(ArgumentCheck& check, const Tensor& condition, const Tensor& x, const Tensor& y) {
  check.Input("condition", condition, {.strided = true}).Type(DataType::kBool);
  check.Input("x", x, {.strided = true});
  check.Input("y", y, {.strided = true}).Type(x.dtype());
  const Shape operands = detail::BroadcastShape("where: x and y", x.shape(), y.shape());
  return detail::BroadcastShape("where: the condition and the operands", condition.shape(),
                                operands);
}

// The compiler vectorises loops of this fixed length, and nothing here gains from wider vectors.
constexpr int64_t kChunk = 16;

// A row whose step is 1, or 0 if it repeats its first element, as chunks.
template <typename T>
class Chunks {
 public:
  Chunks(const T* row, int64_t step) : row_(row), step_(step) {
    if (step == 0) std::fill_n(repeated_, kChunk, *row);
  }

  const T* At(int64_t column) const { return step_ == 0 ? repeated_ : row_ + column; }

 private:
  const T* row_;
  int64_t step_;
  T repeated_[kChunk];
};

// Without a branch, and through arrays that nothing can alias.
template <typename T>
void SelectChunk(const uint8_t* condition, const T* x, const T* y, T* out) {
  uint8_t holds[kChunk];
  T a[kChunk];
  T b[kChunk];
  std::memcpy(holds, condition, sizeof(holds));
  std::memcpy(a, x, sizeof(a));
  std::memcpy(b, y, sizeof(b));
  for (int i = 0; i < kChunk; ++i) b[i] ^= (a[i] ^ b[i]) & (T{0} - T{holds[i] != 0});
  std::memcpy(out, b, sizeof(b));
}

template <typename T>
void SelectRow(const Chunks<uint8_t>& conditions, const Chunks<T>& xs, const Chunks<T>& ys,
               int64_t count, T* out) {
  int64_t i = 0;
  for (; i + kChunk <= count; i += kChunk) {
    SelectChunk(conditions.At(i), xs.At(i), ys.At(i), out + i);
  }
  for (; i < count; ++i) out[i] = *conditions.At(i) != 0 ? *xs.At(i) : *ys.At(i);
}

template <typename T>
const T* BitsOrZero(const Tensor& tensor) {
  static constexpr T kZero = 0;
  return tensor.defined() ? reinterpret_cast<const T*>(tensor.raw_data()) : &kZero;
}

}  // namespace

template <typename Context>
void WhereFunctor<Context>::operator()(const Context& context, const Tensor& condition,
                                       const Tensor& x, const Tensor& y, Tensor* out) const {
  ArgumentCheck check(context, "where");
  const Shape shape = CheckInputs(check, condition, x, y);
  check.Output("out", out, x.dtype(), shape,
               {.strided = true, .lod = detail::BroadcastLod(x, shape), .in_place = {&x, &y}});
  detail::Select(context, condition, x, y, out);
}

template <typename Context>
void WhereGradFunctor<Context>::operator()(const Context& context, const Tensor& condition,
                                           const Tensor& x, const Tensor& y, const Tensor& dout,
                                           Tensor* dx, Tensor* dy) const {
  ArgumentCheck check(context, "where_grad");
  const Shape shape = CheckInputs(check, condition, x, y);
  check.Input("dout", dout).FloatOrHalf().Type(x.dtype()).Dims(shape);
  check.OptionalOutput("dx", dx, x.dtype(), x.shape(), {.lod = x.lod()});
  check.OptionalOutput("dy", dy, y.dtype(), y.shape(), {.lod = y.lod()});
  detail::SplitGradient(context, condition, dout, dx, dy);
}

SCULL_INSTANTIATE_FUNCTOR(WhereFunctor);
SCULL_INSTANTIATE_FUNCTOR(WhereGradFunctor);

void detail::Select(const CpuContext& context, const Tensor& condition, const Tensor& x,
                    const Tensor& y, Tensor* out) {
  if (out->numel() == 0) return;
  const Selection loops = BroadcastLoops(out->shape(), x, y, *out, condition);
  const Selection::Loop& across = loops.loops[0];
  VisitBits(out->dtype(), [&]<typename T>() {
    context.ParallelFor(out->numel(), /*item_cost=*/3, [&](int64_t begin, int64_t end) {
      while (begin < end) {
        const int64_t count = std::min(across.size - begin % across.size, end - begin);
        const Selection::Offsets at = loops.At(begin);
        SelectRow<T>({BitsOrZero<uint8_t>(condition) + at[kCondition], across.strides[kCondition]},
                     {BitsOrZero<T>(x) + at[kX], across.strides[kX]},
                     {BitsOrZero<T>(y) + at[kY], across.strides[kY]}, count,
                     reinterpret_cast<T*>(out->raw_data()) + at[kOut]);
        begin += count;
      }
    });
  });
}

}  // namespace scull::math
