#include "paddle/fluid/operators/math/sequence_rows.h"

#include <array>

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Shapes are sequences x mean length x width.
void Expand(State& state, const Shape& shape) {
  const Tensor x = RandomTensor({shape[0], shape[2]});
  const Lod reference = SkewedLod(shape[0], shape[1]);
  Tensor out;
  const math::SequenceExpandFunctor<Context> expand;
  Measure(state, {.bytes = (1 + shape[1]) * x.bytes()},
          [&] { expand(context(), x, reference, &out); });
}

void ExpandGrad(State& state, const Shape& shape) {
  const Tensor x = RandomTensor({shape[0], shape[2]});
  const Tensor dout = RandomRagged(shape[0], shape[1], shape[2]);
  Tensor dx;
  const math::SequenceExpandGradFunctor<Context> gradient;
  Measure(state, {.bytes = x.bytes() + dout.bytes()},
          [&] { gradient(context(), x, dout.lod(), dout, &dx); });
}

void Concat(State& state, const Shape& shape) {
  const Tensor a = RandomRagged(shape[0], shape[1], shape[2]);
  const Tensor b = RandomRagged(shape[0], shape[1], shape[2]);
  Tensor out;
  const math::SequenceConcatFunctor<Context> concat;
  Measure(state, {.bytes = 4 * a.bytes()}, [&] { concat(context(), std::array{&a, &b}, &out); });
}

void Reverse(State& state, const Shape& shape) {
  const Tensor x = RandomRagged(shape[0], shape[1], shape[2]);
  Tensor y;
  const math::SequenceReverseFunctor<Context> reverse;
  Measure(state, {.bytes = 2 * x.bytes()}, [&] { reverse(context(), x, &y); });
}

// Shapes are sequences x width.
void Mask(State& state, const Shape& shape) {
  const Tensor lengths =
      RandomTensor({shape[0]}, DataType::kInt64, 0, static_cast<double>(shape[1]));
  Tensor out;
  const math::SequenceMaskFunctor<Context> mask({.width = shape[1], .dtype = DataType::kFloat32});
  Measure(state, {.bytes = 4 * shape.numel()}, [&] { mask(context(), lengths, &out); });
}

const Benchmark kExpand("sequence_expand", Expand, {{64, 30, 512}, {4096, 30, 1}});
const Benchmark kExpandGrad("sequence_expand_grad", ExpandGrad, {{64, 30, 512}});
const Benchmark kConcat("sequence_concat", Concat, {{64, 30, 128}, {4096, 30, 1}});
const Benchmark kReverse("sequence_reverse", Reverse, {{64, 30, 128}, {4096, 30, 1}});
const Benchmark kMask("sequence_mask", Mask, {{4096, 128}});

}  // namespace
}  // namespace scull::bench
