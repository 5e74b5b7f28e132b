#include "paddle/fluid/operators/math/sequence_padding.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

using math::PadLayout;

// Shapes are sequences x mean length x width.
template <PadLayout kLayout>
void Pad(State& state, const Shape& shape) {
  const Tensor x = RandomRagged(shape[0], shape[1], shape[2]);
  const Tensor value = RandomTensor({1});
  Tensor padded;
  const math::PaddingFunctor<Context> pad({.layout = kLayout});
  const auto call = [&] { pad(context(), x, &value, &padded); };
  call();
  Measure(state, {.bytes = x.bytes() + padded.bytes()}, call);
}

void Unpad(State& state, const Shape& shape) {
  const Tensor x = RandomRagged(shape[0], shape[1], shape[2]);
  Tensor padded;
  math::PaddingFunctor<Context>()(context(), x, /*pad_value=*/nullptr, &padded);
  Tensor out;
  const math::UnpaddingFunctor<Context> unpad;
  Measure(state, {.bytes = 2 * x.bytes()}, [&] { unpad(context(), padded, x.lod(), &out); });
}

const Benchmark kPad("sequence_pad", Pad<PadLayout::kBatchLengthWidth>,
                     {{64, 30, 128}, {4096, 30, 1}, {256, 50, 1024}});
const Benchmark kPadTimeMajor("sequence_pad_time_major", Pad<PadLayout::kLengthBatchWidth>,
                              {{256, 50, 1024}});
const Benchmark kUnpad("sequence_unpad", Unpad, {{64, 30, 128}, {256, 50, 1024}});

}  // namespace
}  // namespace scull::bench
