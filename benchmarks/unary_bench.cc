#include "paddle/fluid/operators/math/unary.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

using Op = math::UnaryOp;

// The numbers are those of hard_swish, and suit the others too.
template <Op kOp>
void Forward(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape, DataType::kFloat32, kOp == Op::kLog ? 0 : -4, 4);
  Tensor y;
  const math::UnaryFunctor<Context> unary({kOp, 3, 6, 6});
  Measure(state, {.bytes = 2 * x.bytes()}, [&] { unary(context(), x, &y); });
}

void GeluGrad(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  const Tensor dy = RandomTensor(shape);
  Tensor dx;
  const math::UnaryGradFunctor<Context> gradient({Op::kGelu});
  Measure(state, {.bytes = 3 * x.bytes()}, [&] { gradient(context(), x, dy, &dx); });
}

const Benchmark kHardSwish("hard_swish", Forward<Op::kHardSwish>, {{1, 24, 80, 80}});
const Benchmark kSwish("swish", Forward<Op::kSwish>, {{128, 768}});
const Benchmark kGelu("gelu", Forward<Op::kGelu>, {{128, 768}, {4096, 3072}});
const Benchmark kGeluTanh("gelu_tanh", Forward<Op::kGeluTanh>, {{128, 768}});
const Benchmark kLog("log", Forward<Op::kLog>, {{128, 768}});
const Benchmark kGeluGrad("gelu_grad", GeluGrad, {{128, 768}});

}  // namespace
}  // namespace scull::bench
