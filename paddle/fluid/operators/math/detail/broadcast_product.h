// Internal: matrix products over several batch dimensions, in as few strided ones as possible.
#pragma once

#include <array>

#include "paddle/fluid/operators/math/detail/strided_product.h"
#include "paddle/fluid/platform/function_ref.h"

namespace scull::math::detail {

// A tensor's matrices, transposed or not. A vector is one row.
struct MatrixStack {
  MatrixStack(const Tensor& tensor, bool transposed);
  // The same elements in another shape, which only adds dimensions of 1.
  MatrixStack(const Tensor& tensor, const Shape& shape, bool transposed);

  MatrixStack Transposed() const;

  Shape batch;
  int64_t rows = 0;  // after the transposition
  int64_t columns = 0;
  Factor matrices;
};

// c = alpha a b + beta c over the batch dimensions `batch`, to which all three broadcast. Where c
// is broadcast, its terms are summed.
class BroadcastProduct {
 public:
  // `layout` is that of `c`, and may be transposed.
  BroadcastProduct(const Shape& batch, const MatrixStack& a, const MatrixStack& b,
                   const MatrixStack& layout, Tensor* c, double alpha, double beta = 0);

  void ForEachPart(FunctionRef<void(const StridedProduct&)> run) const;

  template <typename Context>
  void Run(const Context& context) const {
    ForEachPart([&](const StridedProduct& part) { Multiply(context, part); });
  }

 private:
  // A batch dimension, with the strides of the three along it.
  struct Loop {
    int64_t size, a, b, c;
  };

  // Takes the dimensions from the innermost outwards.
  void Add(const Loop& loop);
  // Makes the longest loop over distinct results the product's own batch.
  void BatchLongestLoop();

  StridedProduct product_;
  std::array<Loop, Shape::kMaxRank> loops_ = {};
  int loop_count_ = 0;
};

}  // namespace scull::math::detail
