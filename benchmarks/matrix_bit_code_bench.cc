#include "paddle/fluid/operators/math/matrix_bit_code.h"

#include "benchmarks/harness/bench.h"
#include "paddle/fluid/operators/math/hierarchical_sigmoid.h"

namespace scull::bench {
namespace {

// From a shape of samples x classes x width.
struct Problem {
  explicit Problem(const Shape& shape)
      : table(shape[1],
              RandomTensor({shape[0]}, DataType::kInt64, 0, static_cast<double>(shape[1]))),
        x(RandomTensor({shape[0], shape[2]})),
        weight(RandomTensor({shape[1] - 1, shape[2]})),
        t(RandomTensor({shape[0], table.width()})) {}

  Work Passes(int64_t count) const {
    const int64_t products = count * x.numel() * table.width();
    return {.flops = 2 * products, .bytes = 4 * products};
  }

  math::SimpleCodeTable table;
  Tensor x;
  Tensor weight;
  Tensor t;
};

void Mul(State& state, const Shape& shape) {
  Problem p(shape);
  const math::MatrixBitCodeFunctor<Context> code(p.table);
  Measure(state, p.Passes(1), [&] { code.Mul(context(), p.weight, p.x, &p.t); });
}

void Gradients(State& state, const Shape& shape) {
  Problem p(shape);
  const math::MatrixBitCodeFunctor<Context> code(p.table);
  Tensor dx = RandomTensor(p.x.shape());
  SelectedRows dweight = {.height = p.weight.dim(0)};
  Measure(state, p.Passes(2), [&] {
    code.MulGradError(context(), p.t, p.weight, &dx);
    code.MulGradWeight(context(), p.t, p.x, &dweight);
  });
}

void Loss(State& state, const Shape& shape) {
  Problem p(shape);
  const math::HierarchicalSigmoidFunctor<Context> functor;
  Tensor loss;
  Measure(state, p.Passes(1),
          [&] { functor(context(), p.table, p.x, p.weight, nullptr, &loss, &p.t); });
}

const Benchmark kMul("matrix_bit_code_mul", Mul, {{1024, 100000, 128}, {256, 30000, 512}});
const Benchmark kGradients("matrix_bit_code_mul_grad", Gradients, {{1024, 100000, 128}});
const Benchmark kLoss("hierarchical_sigmoid", Loss, {{1024, 100000, 128}});

}  // namespace
}  // namespace scull::bench
