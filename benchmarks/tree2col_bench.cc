#include "paddle/fluid/operators/math/tree2col.h"

#include "benchmarks/harness/bench.h"
#include "paddle/fluid/operators/math/tree_conv.h"

namespace scull::bench {
namespace {

// Shapes are trees x nodes x features x max_depth. Every inner node has three children.
Tensor Edges(const Shape& shape) {
  Tensor edges(DataType::kInt32, {shape[0], shape[1] - 1, 2});
  const Matrix<int32_t> pairs = edges.matrix<int32_t>();
  for (int64_t i = 0; i < pairs.rows; ++i) {
    const auto edge = static_cast<int32_t>(i % (shape[1] - 1));
    pairs[i][0] = edge / 3 + 1;
    pairs[i][1] = edge + 2;
  }
  return edges.CopyTo(context(), context().place());
}

template <typename Functor, int kColumnsPerFeature>
void Move(State& state, const Shape& shape) {
  const Tensor edges = Edges(shape);
  const Tensor from = RandomTensor({shape[0], shape[1], kColumnsPerFeature * shape[2]});
  const Functor functor({shape[3]});
  Tensor to;
  Measure(state, {.bytes = 16 * shape.Product(0, 3)},
          [&] { functor(context(), from, edges, &to); });
}

void Convolve(State& state, const Shape& shape) {
  const Tensor edges = Edges(shape);
  const Tensor x = RandomTensor(shape.Slice(0, 3));
  const Tensor filter = RandomTensor({shape[2], 3, shape[2], 1});
  const math::TreeConvFunctor<Context> convolve({shape[3]});
  Tensor out;
  Measure(state, {.flops = 6 * x.numel() * shape[2]},
          [&] { convolve(context(), x, edges, filter, &out); });
}

const Benchmark kPatches("tree2col", Move<math::Tree2ColFunctor<Context>, 1>,
                         {{32, 200, 128, 2}, {8, 1000, 30, 4}});
const Benchmark kGradient("col2tree", Move<math::Col2TreeFunctor<Context>, 3>, {{32, 200, 128, 2}});
const Benchmark kConvolution("tree_conv", Convolve, {{32, 200, 128, 2}});

}  // namespace
}  // namespace scull::bench
