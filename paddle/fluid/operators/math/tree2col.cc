#include "paddle/fluid/operators/math/tree2col.h"

#include <algorithm>
#include <limits>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/shapes.h"
#include "paddle/fluid/operators/math/detail/tree2col.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math {
namespace {

using detail::WithColumns;

// `nodes` has a row for each node.
void CheckTrees(ArgumentCheck& check, const TreeWindow& window, const char* name,
                const Tensor& nodes, const Tensor& edges) {
  SCULL_ENFORCE(window.max_depth >= 1, "tree2col: max_depth must be at least 1, got {}",
                window.max_depth);
  const ArgumentCheck::Argument argument = check.Input(name, nodes);
  argument.Float().Must(nodes.rank() == 2 || nodes.rank() == 3, "have rank 2 or 3");
  argument.Must(nodes.dim(nodes.rank() - 2) <= std::numeric_limits<int32_t>::max(),
                "have fewer than 2^31 nodes in a tree");
  check.Input("edges", edges)
      .Type(DataType::kInt32)
      .Dims(nodes.shape().Slice(0, nodes.rank() - 2).Append({-1, 2}));
}

// Links the trees, and runs a body of detail/tree2col.h on them. `shape` is that of x.
template <template <typename, int> typename Body, typename Context>
void Gather(const Context& context, const TreeWindow& window, const Tensor& edges,
            const Shape& shape, const Tensor& from, Tensor* to) {
  if (from.rows() == 0 && edges.numel() == 0) return;
  constexpr int kColumns = detail::kPatchColumns<Context>;
  const int node_axis = shape.rank() - 2;
  const int64_t rows = shape[node_axis];
  const int64_t features = shape.back();
  Scratch scratch(context);
  auto* const nodes = scratch.Take<detail::TreeNode>(from.rows());
  detail::ForEachItem(context, {shape.Product(0, node_axis)}, 32 * rows,
                      detail::LinkTrees{edges.data<int32_t>(), edges.dim(node_axis), rows, nodes});
  const detail::Forest forest = {nodes, rows, features, window.max_depth};
  VisitFloat(from.dtype(), [&]<typename T>() {
    detail::ForEachItem(context, {from.rows(), CeilDiv(features, kColumns)},
                        8 * std::min(features, int64_t{kColumns}),
                        Body<T, kColumns>{forest, from.data<T>(), to->data<T>()});
  });
}

}  // namespace

template <typename Context>
void Tree2ColFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                          const Tensor& edges, Tensor* patches) const {
  ArgumentCheck check(context, "tree2col");
  CheckTrees(check, window_, "x", x, edges);
  check.Output("patches", patches, x.dtype(), WithColumns(x.shape(), 3 * x.columns()));
  Gather<detail::GatherPatches>(context, window_, edges, x.shape(), x, patches);
}

template <typename Context>
void Col2TreeFunctor<Context>::operator()(const Context& context, const Tensor& dpatches,
                                          const Tensor& edges, Tensor* dx) const {
  ArgumentCheck check(context, "col2tree");
  CheckTrees(check, window_, "dpatches", dpatches, edges);
  SCULL_ENFORCE(dpatches.columns() % 3 == 0,
                "col2tree: dpatches must have three columns for each feature, got {}", dpatches);
  check.Output("dx", dx, dpatches.dtype(), WithColumns(dpatches.shape(), dpatches.columns() / 3));
  Gather<detail::GatherFromAncestors>(context, window_, edges, dx->shape(), dpatches, dx);
}

SCULL_INSTANTIATE_FUNCTOR(Tree2ColFunctor);
SCULL_INSTANTIATE_FUNCTOR(Col2TreeFunctor);

}  // namespace scull::math
