#include "paddle/fluid/operators/math/tree_conv.h"

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/matmul.h"

namespace scull::math {
namespace {

// Returns the shape of the output.
Shape CheckInputs(ArgumentCheck& check, const Tensor& x, const Tensor& edges,
                  const Tensor& filter) {
  check.Input("x", x).Float().Rank(3);
  check.Input("edges", edges).Type(DataType::kInt32).Dims({x.dim(0), -1, 2});
  check.Input("filter", filter).Type(x.dtype()).Dims({x.dim(2), 3, -1, -1});
  return {x.dim(0), x.dim(1), filter.dim(2), filter.dim(3)};
}

// The filter or the output as a matrix: two axes of rows, and two of columns.
template <typename T>
Matrix<T> Folded(T* data, const Shape& shape) {
  return {data, shape.Product(0, 2), shape.Product(2, 4), shape.Product(2, 4)};
}

}  // namespace

template <typename Context>
void TreeConvFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                          const Tensor& edges, const Tensor& filter,
                                          Tensor* out) const {
  ArgumentCheck check(context, "tree_conv");
  const Shape shape = CheckInputs(check, x, edges, filter);
  check.Output("out", out, x.dtype(), shape);
  Scratch scratch(context);
  Tensor patches(scratch.allocator());
  Tree2ColFunctor<Context>{window_}(context, x, edges, &patches);
  VisitFloat(x.dtype(), [&]<typename T>() {
    detail::Matmul<T>(context, patches.matrix<T>(), Folded(filter.data<T>(), filter.shape()),
                      Folded(out->data<T>(), shape));
  });
}

template <typename Context>
void TreeConvGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                              const Tensor& edges, const Tensor& filter,
                                              const Tensor& dout, Tensor* dx,
                                              Tensor* dfilter) const {
  ArgumentCheck check(context, "tree_conv_grad");
  const Shape shape = CheckInputs(check, x, edges, filter);
  check.Input("dout", dout).Type(x.dtype()).Dims(shape);
  check.OptionalOutput("dx", dx, x.dtype(), x.shape());
  check.OptionalOutput("dfilter", dfilter, x.dtype(), filter.shape());

  // First the patches, and then their gradient.
  Scratch scratch(context);
  Tensor patches(scratch.allocator());
  patches.Resize(context, x.dtype(), {x.dim(0), x.dim(1), 3 * x.dim(2)});
  VisitFloat(x.dtype(), [&]<typename T>() {
    const Matrix<const T> rows = Folded(dout.data<T>(), shape);
    if (dfilter != nullptr) {
      Tree2ColFunctor<Context>{window_}(context, x, edges, &patches);
      detail::Matmul<T>(context, patches.matrix<T>(), rows,
                        Folded(dfilter->data<T>(), filter.shape()), {.transpose_a = true});
    }
    if (dx != nullptr) {
      detail::Matmul<T>(context, rows, Folded(filter.data<T>(), filter.shape()),
                        patches.matrix<T>(), {.transpose_b = true});
      Col2TreeFunctor<Context>{window_}(context, patches, edges, dx);
    }
  });
}

SCULL_INSTANTIATE_FUNCTOR(TreeConvFunctor);
SCULL_INSTANTIATE_FUNCTOR(TreeConvGradFunctor);

}  // namespace scull::math
