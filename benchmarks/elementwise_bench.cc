#include "paddle/fluid/operators/math/elementwise.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

enum class Operand { kSame, kRow, kChannel };

Shape ShapeOf(Operand operand, const Shape& x) {
  if (operand == Operand::kRow) return {x.back()};
  if (operand == Operand::kChannel) return {x[1], 1, 1};
  return x;
}

template <Operand kOperand>
void Add(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  const Tensor y = RandomTensor(ShapeOf(kOperand, shape));
  Tensor out;
  const math::AddFunctor<Context> add;
  Measure(state, {.bytes = 2 * x.bytes() + y.bytes()}, [&] { add(context(), x, y, &out); });
}

void ChannelGrad(State& state, const Shape& shape) {
  const Tensor dout = RandomTensor(shape);
  const Tensor y = RandomTensor(ShapeOf(Operand::kChannel, shape));
  Tensor dy;
  const math::BinaryGradFunctor<Context> gradient(math::BinaryOp::kAdd);
  Measure(state, {.bytes = dout.bytes()},
          [&] { gradient(context(), dout, y, dout, nullptr, &dy); });
}

void Scale(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  Tensor y;
  const math::ScaleFunctor<Context> scale({.scale = 0.125, .bias = 1});
  Measure(state, {.bytes = 2 * x.bytes()}, [&] { scale(context(), x, &y); });
}

void LessThan(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  const Tensor y = RandomTensor(shape);
  Tensor out;
  const math::BinaryFunctor<Context> less_than(math::BinaryOp::kLessThan);
  Measure(state, {.bytes = 2 * x.bytes() + x.numel()}, [&] { less_than(context(), x, y, &out); });
}

const Benchmark kAdd("add", Add<Operand::kSame>, {{64, 768}, {8192, 3072}});
const Benchmark kAddRow("add_row", Add<Operand::kRow>,
                        {{8192, 3072}, {262144, 57}, {1, 80, 80, 8}, {1, 80, 80, 24}});
const Benchmark kAddChannel("add_channel", Add<Operand::kChannel>,
                            {{32, 256, 56, 56}, {128, 2048, 7, 7}});
const Benchmark kAddChannelGrad("add_channel_grad", ChannelGrad,
                                {{32, 256, 56, 56}, {128, 2048, 7, 7}});
const Benchmark kLessThan("less_than", LessThan, {{8192, 3072}});
const Benchmark kScale("scale", Scale, {{8192, 3072}});

}  // namespace
}  // namespace scull::bench
