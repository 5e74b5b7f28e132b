#include "paddle/fluid/operators/math/detail/broadcast_product.h"

#include <algorithm>
#include <span>
#include <utility>

namespace scull::math::detail {
namespace {

// The stride along the batch dimension that lies `depth` places out from the matrices.
int64_t StrideAt(const MatrixStack& stack, int depth) {
  const int axis = stack.batch.rank() - 1 - depth;
  if (axis < 0 || stack.batch[axis] == 1) return 0;
  return stack.matrices.batch_stride * stack.batch.Product(axis + 1, stack.batch.rank());
}

}  // namespace

MatrixStack::MatrixStack(const Tensor& tensor, bool transposed)
    : MatrixStack(tensor, tensor.shape(), transposed) {}

MatrixStack::MatrixStack(const Tensor& tensor, const Shape& shape, bool transposed)
    : batch(shape.Slice(0, std::max(shape.rank() - 2, 0))),
      rows(shape.rank() > 1 ? shape[shape.rank() - 2] : 1),
      columns(shape.back()) {
  const int64_t stride = columns == tensor.columns() ? tensor.row_stride() : columns;
  matrices = {tensor.raw_data(), stride, rows * stride, transposed};
  if (transposed) std::swap(rows, columns);
}

MatrixStack MatrixStack::Transposed() const {
  MatrixStack result = *this;
  std::swap(result.rows, result.columns);
  result.matrices = matrices.Transposed();
  return result;
}

BroadcastProduct::BroadcastProduct(const Shape& batch, const MatrixStack& a, const MatrixStack& b,
                                   const MatrixStack& layout, Tensor* c, double alpha,
                                   double beta) {
  if (c->numel() == 0) return;
  // The transpose of a b is b' a'.
  const MatrixStack left = layout.matrices.transposed ? b.Transposed() : a;
  const MatrixStack right = layout.matrices.transposed ? a.Transposed() : b;
  product_ = {.dtype = c->dtype(),
              .m = left.rows,
              .n = right.columns,
              .k = left.columns,
              .a = left.matrices,
              .b = right.matrices,
              .c = {c->raw_data(), layout.matrices.stride},
              .alpha = alpha,
              .beta = beta};
  for (int depth = 0; depth < batch.rank(); ++depth) {
    Add({batch[batch.rank() - 1 - depth], StrideAt(left, depth), StrideAt(right, depth),
         StrideAt(layout, depth)});
  }
  // Sums of no terms need one pass, however long the loops over them are.
  for (Loop& loop : loops_) {
    if (product_.k == 0 && loop.c == 0) loop.size = 1;
  }
  BatchLongestLoop();
}

void BroadcastProduct::Add(const Loop& loop) {
  if (loop.size == 1) return;
  StridedProduct& p = product_;
  const bool more_rows = loop.a == p.m * p.a.row_step() && !p.a.transposed && loop.b == 0 &&
                         loop.c == p.m * p.c.stride;
  const bool more_terms = loop.c == 0 && p.a.transposed && loop.a == p.k * p.a.stride &&
                          !p.b.transposed && loop.b == p.k * p.b.stride;
  Loop* inner = loop_count_ > 0 ? &loops_[loop_count_ - 1] : nullptr;
  if (more_rows) {
    p.m *= loop.size;
  } else if (more_terms || loop.size == 0) {  // c has elements, so an empty loop is an empty sum
    p.k *= loop.size;
  } else if (inner != nullptr && loop.a == inner->a * inner->size &&
             loop.b == inner->b * inner->size && loop.c == inner->c * inner->size) {
    inner->size *= loop.size;
  } else {
    loops_[loop_count_++] = loop;
  }
}

void BroadcastProduct::BatchLongestLoop() {
  const auto results = [](const Loop& loop) { return loop.c != 0 ? loop.size : 0; };
  Loop& longest = *std::ranges::max_element(loops_, {}, results);
  if (results(longest) == 0) return;
  product_.batch = std::exchange(longest.size, 1);
  product_.a.batch_stride = longest.a;
  product_.b.batch_stride = longest.b;
  product_.c.batch_stride = longest.c;
}

void BroadcastProduct::ForEachPart(FunctionRef<void(const StridedProduct&)> run) const {
  const std::span<const Loop> loops(loops_.data(), loop_count_);
  const int64_t element = SizeOf(product_.dtype);
  int64_t parts = 1;
  for (const Loop& loop : loops) parts *= loop.size;
  for (int64_t number = 0; number < parts; ++number) {
    StridedProduct part = product_;
    int64_t rest = number;
    for (const Loop& loop : loops) {
      const int64_t index = rest % loop.size;
      rest /= loop.size;
      if (!part.only_scales()) {
        part.a.data = static_cast<const std::byte*>(part.a.data) + index * loop.a * element;
        part.b.data = static_cast<const std::byte*>(part.b.data) + index * loop.b * element;
      }
      part.c.data = static_cast<std::byte*>(part.c.data) + index * loop.c * element;
      if (loop.c == 0 && index > 0) part.beta = 1;
    }
    run(part);
  }
}

}  // namespace scull::math::detail
