#include "paddle/fluid/operators/math/cast.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

template <DataType kFrom, DataType kTo>
void Cast(State& state, const Shape& shape) {
  Tensor x;
  Tensor y;
  math::CastFunctor<Context>{kFrom}(context(), RandomTensor(shape, DataType::kFloat32, 0, 255), &x);
  const math::CastFunctor<Context> cast(kTo);
  Measure(state, {.bytes = x.bytes() + x.numel() * SizeOf(kTo)}, [&] { cast(context(), x, &y); });
}

const Benchmark kPixels("cast_uint8_float32", Cast<DataType::kUint8, DataType::kFloat32>,
                        {{1, 3, 960, 960}});
const Benchmark kIds("cast_float32_int64", Cast<DataType::kFloat32, DataType::kInt64>,
                     {{512, 512}});

}  // namespace
}  // namespace scull::bench
