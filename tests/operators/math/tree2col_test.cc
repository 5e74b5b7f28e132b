// Also tests tree_conv, which multiplies these patches.
#include "paddle/fluid/operators/math/tree2col.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "paddle/fluid/operators/math/tree_conv.h"
#include "tests/harness/device.h"

namespace scull::test {
namespace {

// Trees of these sizes, with their nodes and edges in any order. Junk follows the end of a list.
Array RandomEdges(Random& random, const std::vector<int64_t>& sizes, int64_t max_edges) {
  Array edges(DataType::kInt32, {std::ssize(sizes), max_edges, 2});
  const auto shuffled = [&](int64_t count) {
    std::vector<int64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (int64_t i = 0; i < count; ++i) std::swap(order[i], order[random.Integer(i, count)]);
    return order;
  };
  for (int64_t b = 0; b < std::ssize(sizes); ++b) {
    const std::vector<int64_t> names = shuffled(sizes[b]);
    const std::vector<int64_t> places = shuffled(sizes[b] - 1);
    for (int64_t v = 1; v < sizes[b]; ++v) {
      const int64_t row = b * max_edges + places[v - 1];
      edges(row, 0) = static_cast<double>(1 + names[random.Integer(0, v)]);
      edges(row, 1) = static_cast<double>(1 + names[v]);
    }
    for (int64_t e = sizes[b] - 1; e < max_edges; ++e) edges(b * max_edges + e, e % 2) = 99;
  }
  return edges;
}

Array Patches(const Array& x, const Array& edges, int64_t max_depth) {
  const int64_t rows = x.shape[1], features = x.shape[2], max_edges = edges.shape[1];
  Array patches(x.dtype, {x.shape[0], rows, 3 * features});
  for (int64_t b = 0; b < x.shape[0]; ++b) {
    std::vector<std::vector<int64_t>> children(rows);
    int64_t size = 1;
    for (int64_t e = b * max_edges; size <= max_edges && edges(e, 0) * edges(e, 1) != 0;
         ++e, ++size) {
      children[static_cast<size_t>(edges(e, 0)) - 1].push_back(static_cast<int64_t>(edges(e, 1)) -
                                                               1);
    }
    const std::function<void(int64_t, int64_t, int64_t, double)> add =
        [&](int64_t root, int64_t node, int64_t depth, double place) {
          const double top = 1 - static_cast<double>(depth) / static_cast<double>(max_depth);
          const double weights[] = {(1 - top) * place, (1 - top) * (1 - (1 - top) * place), top};
          for (int64_t c = 0; c < 3 * features; ++c) {
            patches(b * rows + root, c) += weights[c % 3] * x(b * rows + node, c / 3);
          }
          const auto others = static_cast<double>(children[node].size()) - 1;
          for (size_t i = 0; i < children[node].size() && depth + 1 < max_depth; ++i) {
            add(root, children[node][i], depth + 1,
                others == 0 ? 0.5 : static_cast<double>(i) / others);
          }
        };
    for (int64_t root = 0; root < size; ++root) add(root, root, 0, 0.5);
  }
  return patches;
}

TEST(Tree2Col, MatchesReferenceAndCentralDifferences) {
  struct Case {
    std::vector<int64_t> sizes;
    int64_t rows, max_edges, features, max_depth;
  };
  const Case cases[] = {{{9, 1, 5}, 9, 10, 3, 2}, {{14}, 14, 13, 2, 4}, {{3}, 4, 2, 131, 3},
                        {{8}, 8, 7, 1, 1000},     {{1}, 1, 0, 2, 1},    {{}, 3, 2, 2, 2}};
  Random random;
  for (const DataType dtype : kFloatTypes) {
    for (const Case& c : cases) {
      const Array edges = RandomEdges(random, c.sizes, c.max_edges);
      Array x = random.Values(dtype, {std::ssize(c.sizes), c.rows, c.features});
      const Array want = Patches(x, edges, c.max_depth);
      const Array dpatches = random.Values(dtype, want.shape);
      const Array want_dx =
          NumericGradient(x, [&] { return Dot(Patches(x, edges, c.max_depth), dpatches); });
      if (!c.sizes.empty() && c.sizes.back() < c.rows) x.values.back() = NAN;  // a spare row
      OnEveryDevice([&](Device& device) {
        Tensor patches = device.Output(want), dx = device.Output(want_dx);
        math::Tree2ColFunctor<Context>({c.max_depth})(device.context(), device.Input(x),
                                                      device.Input(edges), &patches);
        math::Col2TreeFunctor<Context>({c.max_depth})(device.context(), device.Input(dpatches),
                                                      device.Input(edges), &dx);
        device.Expect(patches, want, {.relative = 4, .absolute = 4});
        device.Expect(dx, want_dx, kGradientBound);
      });
    }
  }
}

TEST(Tree2Col, RejectsEdgesThatAreNoTree) {
  const std::pair<std::vector<double>, const char*> cases[] = {
      {{1, 2, 2, 4}, "node 4"},              // beyond the number of edges
      {{1, 2, -1, 3}, "node -1"},            // negative
      {{1, 2, 3, 2}, "node 2"},              // two parents
      {{2, 3, 3, 2}, "node 2"},              // a cycle
      {{1, 2, 3, 3}, "node 3"},              // its own parent
      {{1, 2, 2, 3, 3, 4, 4, 1}, "node 1"},  // no root
      {{1, 2, 2, 3, 3, 4, 4, 5}, "node 5"},  // more nodes than rows
  };
  OnEveryDevice([&](Device& device) {
    const Tensor x = device.Input({DataType::kFloat32, {4, 2}});
    for (const auto& c : cases) {
      const Tensor edges = device.Input({DataType::kInt32, {std::ssize(c.first) / 2, 2}, c.first});
      Tensor patches;
      device.ExpectError({"must be a tree", c.second}, [&] {
        math::Tree2ColFunctor<Context>({9})(device.context(), x, edges, &patches);
      });
    }
  });
}

TEST(TreeConv, MatchesReferenceAndCentralDifferences) {
  Random random;
  for (const DataType dtype : kFloatTypes) {
    const Array edges = RandomEdges(random, {6, 4}, 5);
    Array x = random.Values(dtype, {2, 6, 2});
    Array filter = random.Values(dtype, {2, 3, 2, 3});
    const auto convolve = [&] {
      const Array patches = Patches(x, edges, 3);
      Array out(dtype, {2, 6, 2, 3});
      for (int64_t i = 0; i < out.size(); ++i) {
        for (int64_t k = 0; k < 6; ++k) out[i] += patches(i / 6, k) * filter[6 * k + i % 6];
      }
      return out;
    };
    const Array want = convolve();
    const Array dout = random.Values(dtype, want.shape);
    const Array want_dx = NumericGradient(x, [&] { return Dot(convolve(), dout); });
    const Array want_dfilter = NumericGradient(filter, [&] { return Dot(convolve(), dout); });
    OnEveryDevice([&](Device& device) {
      Tensor out = device.Output(want), dx = device.Output(want_dx);
      Tensor dfilter = device.Output(want_dfilter);
      math::TreeConvFunctor<Context>({3})(device.context(), device.Input(x), device.Input(edges),
                                          device.Input(filter), &out);
      math::TreeConvGradFunctor<Context>({3})(device.context(), device.Input(x),
                                              device.Input(edges), device.Input(filter),
                                              device.Input(dout), &dx, &dfilter);
      device.Expect(out, want, {.relative = 4, .absolute = 8});
      device.Expect(dx, want_dx, kGradientBound);
      device.Expect(dfilter, want_dfilter, kGradientBound);
    });
  }
}

}  // namespace
}  // namespace scull::test
