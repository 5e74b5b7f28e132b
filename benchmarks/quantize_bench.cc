#include "paddle/fluid/operators/math/quantize.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

using math::ScalePer;

template <ScalePer kPer>
void Quantize(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape);
  Tensor values, scales;
  const math::QuantizeFunctor<Context> quantize(kPer);
  Measure(state, {.bytes = 5 * x.numel()}, [&] { quantize(context(), x, &values, &scales); });
}

void Dequantize(State& state, const Shape& shape) {
  Tensor values, scales, x;
  math::QuantizeFunctor<Context>()(context(), RandomTensor(shape), &values, &scales);
  const math::DequantizeFunctor<Context> dequantize;
  Measure(state, {.bytes = 5 * values.numel()}, [&] { dequantize(context(), values, scales, &x); });
}

const Benchmark kColumns("quantize_columns", Quantize<ScalePer::kColumn>, {{768, 3072}});
const Benchmark kRows("quantize_rows", Quantize<ScalePer::kRow>, {{30000, 384}});
const Benchmark kDequantize("dequantize", Dequantize, {{768, 3072}});

}  // namespace
}  // namespace scull::bench
