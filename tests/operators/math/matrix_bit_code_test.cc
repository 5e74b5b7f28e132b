// Also tests hierarchical_sigmoid, which walks the same tables.
#include "paddle/fluid/operators/math/matrix_bit_code.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "paddle/fluid/operators/math/hierarchical_sigmoid.h"
#include "tests/operators/math/layer_reference.h"

namespace scull::test {
namespace {

using Functor = math::MatrixBitCodeFunctor<Context>;
using Loss = math::HierarchicalSigmoidFunctor<Context>;
using LossGrad = math::HierarchicalSigmoidGradFunctor<Context>;

// A table with its paths written out.
struct Tree {
  struct Step {
    int64_t sample, position, node;
    double bit;
  };

  static Tree Simple(Random& random, int64_t samples, int64_t classes) {
    Tree tree = {samples, classes - 1,
                 static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(classes - 1))),
                 random.Values(DataType::kInt64, {samples, 1}, 0, static_cast<double>(classes))};
    for (int64_t i = 0; i < samples; ++i) {
      int64_t position = 0;
      for (auto c = static_cast<int64_t>(tree.ids[i]) + classes; c > 1; c /= 2) {
        tree.steps.push_back({i, position++, c / 2 - 1, static_cast<double>(c % 2)});
      }
    }
    return tree;
  }

  // What follows the end of a path is out of range.
  static Tree Custom(Random& random, int64_t samples, int64_t nodes, int64_t width) {
    Tree tree = {samples, nodes, width,
                 random.Values(DataType::kInt64, {samples, width}, 0, static_cast<double>(nodes)),
                 random.Values(DataType::kInt64, {samples, width}, 0, 2)};
    for (int64_t i = 0; i < samples; ++i) {
      const int64_t length = i < 2 ? i * width : random.Integer(0, width + 1);
      for (int64_t j = 0; j < width; ++j) {
        if (j >= length) tree.ids(i, j) = j == length ? -1 : 1000;
        if (j >= length) continue;
        tree.steps.push_back({i, j, static_cast<int64_t>(tree.ids(i, j)), tree.bits(i, j)});
      }
    }
    return tree;
  }

  math::CodeTable On(const Device& device) const {
    if (bits.shape.rank() == 0) return math::SimpleCodeTable(nodes + 1, device.Input(ids));
    return math::CustomCodeTable(device.Input(ids), device.Input(bits));
  }

  std::set<int64_t> UsedNodes() const {
    std::set<int64_t> used;
    for (const Step& step : steps) used.insert(step.node);
    return used;
  }

  int64_t samples, nodes, width;
  Array ids;
  Array bits;
  std::vector<Step> steps;
};

// Whole numbers, whose sums are exact.
Array Whole(Random& random, DataType dtype, const Shape& shape) {
  Array array = random.Values(DataType::kInt32, shape, -9, 9);
  array.dtype = dtype;
  return array;
}

void ExpectEveryMethod(Random& random, const Tree& tree, DataType dtype, int64_t width) {
  const Layer layer = {Whole(random, dtype, {tree.samples, width}),
                       Whole(random, dtype, {tree.nodes, width}),
                       Whole(random, dtype, {tree.nodes})};
  const Array start = Whole(random, dtype, {tree.samples, tree.width});
  Array want = start;
  Array sums(dtype, {tree.samples, 1});
  Array sparse(dtype, layer.weight.shape);
  Layer added = layer;
  for (const Tree::Step& step : tree.steps) {
    const double t = start(step.sample, step.position);
    want(step.sample, step.position) += layer.Logit(step.sample, step.node) - step.bit;
    sums[step.sample] += -0.5 * step.bit * t;
    added.bias[step.node] += t;
    for (int64_t f = 0; f < width; ++f) {
      sparse(step.node, f) += t * layer.x(step.sample, f);
      added.weight(step.node, f) += t * layer.x(step.sample, f);
      added.x(step.sample, f) += t * layer.weight(step.node, f);
    }
  }
  OnEveryDevice([&](Device& device) {
    const Context& context = device.context();
    const Functor code(tree.On(device));
    const Tensor x = device.Input(layer.x, 1), weight = device.Input(layer.weight);
    Tensor t = device.Input(start), got_sums = device.Output(sums);
    Tensor dx = device.Input(layer.x), dweight = device.Input(layer.weight, 2);
    Tensor dbias = device.Input(layer.bias);
    SelectedRows rows = {.height = tree.nodes};
    code.Sum(context, t, -0.5, &got_sums);
    code.AddGrad(context, t, &dbias);
    code.MulGradWeight(context, t, x, &dweight);
    code.MulGradWeight(context, t, x, &rows);
    code.MulGradError(context, t, weight, &dx);
    code.Add(context, device.Input(layer.bias), &t);
    code.Mul(context, weight, x, &t);
    code.Sub(context, &t);
    device.Expect(t, want);
    device.Expect(got_sums, sums);
    device.Expect(dbias, added.bias);
    device.Expect(dweight, added.weight);
    device.Expect(dx, added.x);
    ExpectSparse(device, rows, sparse, tree.UsedNodes(), {});
  });
}

TEST(MatrixBitCode, EveryMethodMatchesReference) {
  Random random;
  ExpectEveryMethod(random, Tree::Simple(random, 70, 6), DataType::kFloat32, 3);
  ExpectEveryMethod(random, Tree::Simple(random, 3, 37), DataType::kFloat32, 150);
  ExpectEveryMethod(random, Tree::Simple(random, 2, 2), DataType::kFloat64, 37);
  ExpectEveryMethod(random, Tree::Simple(random, 0, 4), DataType::kFloat32, 2);
  ExpectEveryMethod(random, Tree::Custom(random, 3, 9, 67), DataType::kFloat64, 2);
  ExpectEveryMethod(random, Tree::Custom(random, 1, 3, 2), DataType::kFloat32, 8);
  ExpectEveryMethod(random, Tree::Custom(random, 2, 3, 0), DataType::kFloat32, 1);
}

TEST(MatrixBitCode, RejectsBadTables) {
  OnEveryDevice([&](Device& device) {
    const auto ids = [&](double value) {
      return device.Input({DataType::kInt64, {1, 1}, std::vector{value}});
    };
    const auto add = [&](const math::CodeTable& table, int64_t nodes) {
      Tensor t = device.Input({DataType::kFloat32, {1, table.width()}});
      Functor{table}.Add(device.context(), device.Input({DataType::kFloat32, {nodes}}), &t);
    };
    device.ExpectError({"label 6 in row 0"}, [&] { add(math::SimpleCodeTable(6, ids(6)), 5); });
    device.ExpectError({"label -1"}, [&] { add(math::SimpleCodeTable(6, ids(-1)), 5); });
    device.ExpectError({"need 5 nodes"}, [&] { add(math::SimpleCodeTable(6, ids(0)), 4); });
    device.ExpectError({"classes, got 1"}, [&] { add(math::SimpleCodeTable(1, ids(0)), 4); });
    device.ExpectError({"node 4 in row 0"}, [&] { add(math::CustomCodeTable(ids(4), ids(0)), 4); });
  });
}

TEST(MatrixBitCode, RejectsNullOutputs) {
  OnEveryDevice([&](Device& device) {
    const Context& context = device.context();
    const Functor code(math::SimpleCodeTable(2, device.Input({DataType::kInt64, {1}})));
    const Tensor t = device.Input({DataType::kFloat32, {1, 1}});
    const Tensor x = device.Input({DataType::kFloat32, {1, 1}});
    Tensor* const dense = nullptr;
    SelectedRows* const sparse = nullptr;
    device.ExpectError({"t is a null"}, [&] { code.Add(context, x, dense); });
    device.ExpectError({"t is a null"}, [&] { code.Mul(context, x, x, dense); });
    device.ExpectError({"t is a null"}, [&] { code.Sub(context, dense); });
    device.ExpectError({"dbias is a null"}, [&] { code.AddGrad(context, t, dense); });
    device.ExpectError({"dweight is a null"}, [&] { code.MulGradWeight(context, t, x, dense); });
    device.ExpectError({"dweight is a null"}, [&] { code.MulGradWeight(context, t, x, sparse); });
    device.ExpectError({"dx is a null"}, [&] { code.MulGradError(context, t, x, dense); });
  });
}

Array ReferenceLoss(const Tree& tree, const Layer& layer, bool count_unused) {
  const double unused = count_unused ? std::numbers::ln2 : 0;
  Array loss(layer.x.dtype, {tree.samples, 1}, layer.x.lod);
  for (double& value : loss.values) value = unused * static_cast<double>(tree.width);
  for (const Tree::Step& step : tree.steps) {
    const double z = std::clamp(layer.Logit(step.sample, step.node), -40.0, 40.0);
    loss[step.sample] += std::log1p(std::exp(step.bit != 0 ? -z : z)) - unused;
  }
  return loss;
}

TEST(HierarchicalSigmoid, MatchesReferenceAndCentralDifferences) {
  Random random;
  const Tree trees[] = {Tree::Simple(random, 5, 6), Tree::Custom(random, 4, 5, 3),
                        Tree::Simple(random, 0, 2)};
  for (const DataType dtype : kFloatTypes) {
    for (const Tree& tree : trees) {
      const bool count_unused = dtype == DataType::kFloat32;
      Layer layer = Layer::Make(random, dtype, tree.samples, tree.nodes, 9);
      const Array dloss = random.Values(dtype, {tree.samples, 1});
      const Array want = ReferenceLoss(tree, layer, count_unused);
      const Layer gradients =
          layer.Gradients([&] { return Dot(ReferenceLoss(tree, layer, count_unused), dloss); });
      OnEveryDevice([&](Device& device) {
        const math::CodeTable table = tree.On(device);
        const Tensor x = device.Input(layer.x, 3), weight = device.Input(layer.weight);
        const Tensor bias = device.Input(layer.bias);
        Tensor loss = device.Output(want), softplus;
        Loss({count_unused})(device.context(), table, x, weight, &bias, &loss, &softplus);
        device.Expect(loss, want, {.relative = 4, .absolute = 8});
        ExpectLayerGradients(device, gradients, tree.UsedNodes(), [&](math::LayerGradients out) {
          LossGrad()(device.context(), table, x, weight, &bias, softplus, device.Input(dloss), out);
        });
      });
    }
  }
}

TEST(HierarchicalSigmoid, ClampsKeepsNanAndDoesNotCancel) {
  // One node of weight 1, and every bit set.
  const Lod lod = LodOfLengths({1, 3});
  const Array x(DataType::kFloat32, {4, 1}, {20, -1e30, INFINITY, NAN}, lod);
  const Array want(DataType::kFloat32, {4, 1},
                   {std::log1p(std::exp(-20.0)), 40, std::exp(-40.0), NAN}, lod);
  OnEveryDevice([&](Device& device) {
    const Tensor labels = device.Input({DataType::kInt64, {4}, std::vector<double>(4, 1)});
    Tensor loss = device.Output(want);
    Loss()(device.context(), math::SimpleCodeTable(2, labels), device.Input(x),
           device.Input({DataType::kFloat32, {1, 1}, std::vector{1.0}}), nullptr, &loss, nullptr);
    device.Expect(loss, want, {.relative = 4});
  });
}

}  // namespace
}  // namespace scull::test
