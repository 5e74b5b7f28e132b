#include "paddle/fluid/operators/math/gather.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Shapes are outer x length x inner x picks, for a gather along the middle axis.
Tensor RandomIndex(const Shape& shape) {
  return RandomTensor({shape[3]}, DataType::kInt64, 0, static_cast<double>(shape[1]));
}

void Gather(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape.Slice(0, 3));
  const Tensor index = RandomIndex(shape);
  Tensor out;
  const math::GatherFunctor<Context> gather({.axis = 1});
  const auto call = [&] { gather(context(), x, index, &out); };
  call();
  Measure(state, {.bytes = 2 * out.bytes()}, call);
}

void GatherGrad(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape.Slice(0, 3));
  const Tensor index = RandomIndex(shape);
  const Tensor dout = RandomTensor({shape[0], shape[3], shape[2]});
  Tensor dx;
  const math::GatherGradFunctor<Context> gradient({.axis = 1});
  Measure(state, {.bytes = dout.bytes() + x.bytes()},
          [&] { gradient(context(), x, index, dout, &dx); });
}

const Benchmark kGather("gather", Gather,
                        {{1, 256, 512, 256}, {32, 128, 768, 20}, {1024, 1000, 1, 200}});
const Benchmark kGatherGrad("gather_grad", GatherGrad, {{1, 256, 512, 256}, {32, 128, 768, 20}});

}  // namespace
}  // namespace scull::bench
