// Products with int8 weights, in fc and the recurrent cells.
#include <cmath>

#include "paddle/fluid/operators/math/fc.h"
#include "paddle/fluid/operators/math/gru_compute.h"
#include "paddle/fluid/operators/math/rnn.h"
#include "tests/harness/activation_reference.h"
#include "tests/harness/device.h"

namespace scull::test {
namespace {

using math::Activation;
constexpr DataType kF32 = DataType::kFloat32;

struct Weight {
  // Scales go by column, or by row, and keep sums near 1.
  Weight(int64_t rows, int64_t columns, Random& random, bool scale_rows = false)
      : values(random.Values(DataType::kInt8, {rows, columns}, -128, 128)), by_row(scale_rows) {
    const double scale = 1 / (128 * std::sqrt(static_cast<double>(by_row ? columns : rows) + 1));
    scales = random.Values(kF32, {by_row ? rows : columns}, scale / 2, scale);
  }

  Array Floats() const {
    Array floats(kF32, values.shape);
    for (int64_t i = 0; i < floats.size(); ++i)
      floats[i] = values[i] * scales[by_row ? i / values.shape[1] : i % values.shape[1]];
    return floats;
  }

  Array values, scales;
  bool by_row;
};

Array Product(const Array& x, const Weight& weight, const Array& bias, Activation activation) {
  const Array floats = weight.Floats();
  Array y(kF32, {x.shape[0], bias.size()});
  for (int64_t i = 0; i < x.shape[0]; ++i) {
    for (int64_t j = 0; j < bias.size(); ++j) {
      double sum = bias[j];
      for (int64_t k = 0; k < x.shape[1]; ++k) sum += x(i, k) * floats(k, j);
      y(i, j) = Activate(activation, sum);
    }
  }
  return y;
}

void ExpectFc(const Array& x, const Weight& weight, Bound bound,
              Activation activation = Activation::kIdentity) {
  SCOPED_TRACE(fmt::format("{} x {}", x.shape, weight.values.shape));
  const Array bias = Random().Values(kF32, weight.scales.shape);
  const Array want = Product(x, weight, bias, activation);
  OnEveryDevice([&](Device& device) {
    const Tensor offsets = device.Input(bias);
    const math::FcWeights weights(
        device.context(),
        math::QuantizedWeight{device.Input(weight.values), device.Input(weight.scales)}, &offsets);
    Tensor y = device.Output(want, /*gap=*/x.shape[0] % 2);
    math::FcFunctor<Context>({activation})(device.context(), device.Input(x, x.shape[0] % 3),
                                           weights, &y);
    device.Expect(y, want, bound);
  });
}

// Rows of -m, 0 and m lose nothing to any scale, so only the rounding of floats is left.
constexpr Bound kExact = {.relative = 8, .absolute = 16};

Array Signs(int64_t rows, int64_t depth, Random& random) {
  Array x(kF32, {rows, depth});
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t k = 0; k < depth; ++k)
      x(row, k) = static_cast<double>(random.Integer(-1, 2) * (1 + row)) / 8;
  }
  return x;
}

TEST(Int8Weights, SumExactlyOnEveryTile) {
  Random random;
  for (int64_t rows = 1; rows <= 7; ++rows) {
    for (const int64_t columns : {9, 16, 32, 53})
      ExpectFc(Signs(rows, 21, random), Weight(21, columns, random), kExact);
  }
}

TEST(Int8Weights, SumExactlyAtEveryDepth) {
  Random random;
  for (const int64_t depth : {0, 1, 7, 8, 96, 128, 131, 200, 2048, 2049, 4100})
    ExpectFc(Signs(3, depth, random), Weight(depth, 18, random), kExact, Activation::kTanh);
  ExpectFc(Signs(0, 4, random), Weight(4, 3, random), kExact);
  ExpectFc(Signs(3, 4, random), Weight(4, 0, random), kExact);
  ExpectFc(Signs(13, 40, random), Weight(40, 111, random), kExact, Activation::kRelu);
}

TEST(Int8Weights, SumExactlyOverManyRows) {
  Random random;
  for (const int64_t depth : {0, 21, 150}) {
    Array x = Signs(70, depth, random);
    for (double& value : x.values) value /= 16;
    ExpectFc(x, Weight(depth, 131, random), kExact, Activation::kRelu);
  }
}

Weight Extremes(int64_t depth, Random& random) {
  Weight weight(depth, 18, random);
  for (int64_t i = 0; i < weight.values.size(); ++i) {
    const int64_t column = i % 18;
    weight.values[i] = column == 0 || (column > 1 && weight.values[i] < 0) ? -128 : 127;
  }
  return weight;
}

TEST(Int8Weights, DoNotSaturateOnExtremeValues) {
  Random random;
  for (const int64_t depth : {8, 256, 2048}) {
    Array x(kF32, {2, depth});
    for (int64_t i = 0; i < x.size(); ++i) x[i] = i < depth ? 1 : -1;
    ExpectFc(x, Extremes(depth, random), kExact);
  }
  // Rows of one sign come closest to the limit. Each term is off by at most half a level of 1 / 32.
  const double bound = 8 * (0.5 / 32) / std::sqrt(9.0);
  ExpectFc(random.Values(kF32, {300, 8}, 0, 1), Extremes(8, random), {.floor = bound});
  ExpectFc(random.Values(kF32, {300, 8}, -1, 0), Extremes(8, random), {.floor = bound});
}

TEST(Int8Weights, DoNotOverflowAtGreatDepth) {
  constexpr int64_t kDepth = 140000;
  Random random;
  Weight weight(kDepth, 10, random);
  for (int64_t i = 0; i < weight.values.size(); ++i) weight.values[i] = i % 2 == 0 ? -128 : 127;
  Array x(kF32, {1, kDepth});
  for (double& value : x.values) value = -1;
  // The CPU adds 69 partial sums, each of which may round.
  ExpectFc(x, weight, {.relative = 40}, Activation::kRelu);
}

#ifdef SCULL_TEST_GPU
TEST(Int8Weights, HaveAllLevelsOnAGpu) {
  Random random;
  for (const int64_t rows : {3, 70}) {
    Array x(kF32, {rows, 37});
    for (int64_t i = 0; i < x.size(); ++i)
      x[i] = static_cast<double>(i % 37 == i / 37 % 37 ? -127 : random.Integer(-127, 128)) / 128;
    ExpectFc(x, Weight(37, 70, random), kExact);
  }
}

// A GPU walks small cells, and takes large ones step by step.
constexpr int64_t kUnitCounts[] = {18, 515};
#else
constexpr int64_t kUnitCounts[] = {18};
#endif

TEST(Int8Weights, GiveAllLevelsToARowWithOneLargeElement) {
  Random random;
  Array x = random.Values(kF32, {4, 8}, -0.02, 0.02);
  for (int64_t i = 0; i < 4; ++i) x(i, 2 * i) = 1;
  ExpectFc(x, Extremes(8, random), {.floor = 7 * (0.5 / 118) / std::sqrt(9.0)});
}

#ifndef SCULL_TEST_GPU
TEST(Int8Weights, LoseNothingBesideAFewHugeElements) {
  Random random;
  for (const int64_t depth : {131, 384, 2200}) {
    Array x = Signs(7, depth, random);
    for (int64_t row = 0; row < 7; row += 2) {
      x(row, random.Integer(0, depth - 1)) = 20 + static_cast<double>(row) * 7.3;
      x(row, depth - 1) = -13.1 - static_cast<double>(row) * 9;
    }
    ExpectFc(x, Weight(depth, 53, random), {.relative = 8, .absolute = 64}, Activation::kRelu);
  }
}

TEST(Int8Weights, RoundNothingForAFewColumns) {
  Random random;
  ExpectFc(random.Values(kF32, {5, 40}), Weight(40, 8, random), kExact);
}
#endif

TEST(Int8Weights, KeepRowsOfAnyMagnitudeApart) {
  Random random;
  constexpr int64_t kColumns = 9;
  Weight weight(2, kColumns, random);
  weight.values.values.assign(2 * kColumns, 1);
  weight.scales.values.assign(kColumns, 0.25);
  const Array x(kF32, {6, 2}, {NAN, 1, 1, INFINITY, 0, 0, 3e38, 3e38, 1e-30, 0, 1e-40, 0});
  const double sums[] = {NAN, NAN, 0, 1.5e38, 2.5e-31, 0};
  Array want(kF32, {6, kColumns});
  for (int64_t i = 0; i < want.size(); ++i) want[i] = sums[i / kColumns];
  OnEveryDevice([&](Device& device) {
    const math::QuantizedWeight quantized = {device.Input(weight.values),
                                             device.Input(weight.scales)};
    Tensor y;
    math::FcFunctor<Context>()(device.context(), device.Input(x),
                               math::FcWeights(device.context(), quantized), &y);
    device.Expect(y, want, {.relative = 4});
  });
}

// What rounding the activations costs a few steps of a cell.
constexpr Bound kCell = {.floor = 0.02};

void ExpectGru(int64_t units) {
  Random random;
  const Array x = random.Ragged(kF32, {4, 0, 1, 3}, 11);
  const Array bias = random.Values(kF32, {3 * units});
  const Weight input(11, 3 * units, random);
  const Weight parts[] = {{units, 2 * units, random}, {units, units, random}};
  std::vector<double> values, scales, floats;
  for (const Weight& part : parts) {
    const Array exact = part.Floats();
    values.insert(values.end(), part.values.values.begin(), part.values.values.end());
    scales.insert(scales.end(), part.scales.values.begin(), part.scales.values.end());
    floats.insert(floats.end(), exact.values.begin(), exact.values.end());
  }
  OnEveryDevice([&](Device& device) {
    const auto run = [&](const math::GruParameters& parameters) {
      Tensor hidden;
      math::GruFunctor<Context>()(device.context(), device.Input(x), parameters, nullptr, &hidden);
      return hidden;
    };
    const Shape shape = {units, 3 * units};
    device.Expect(run({device.Input({DataType::kInt8, shape, values}), device.Input(bias),
                       device.Input(input.values), device.Input({kF32, {3 * units}, scales}),
                       device.Input(input.scales)}),
                  device.Read(run({device.Input({kF32, shape, floats}), device.Input(bias),
                                   device.Input(input.Floats())})),
                  kCell);
  });
}

TEST(Int8Weights, GruFollowsItsFloatWeights) {
  for (const int64_t units : kUnitCounts) ExpectGru(units);
}

void ExpectProjectedLstm(int64_t units) {
  Random random;
  const Array x = random.Ragged(kF32, {4, 0, 1, 3}, 11);
  const Weight weight(9, 4 * units, random), input(11, 4 * units, random),
      projection(units, 9, random);
  OnEveryDevice([&](Device& device) {
    const auto run = [&](const math::LstmParameters& parameters) {
      Tensor hidden;
      math::LstmFunctor<Context>()(device.context(), device.Input(x), parameters, nullptr, nullptr,
                                   &hidden);
      return hidden;
    };
    device.Expect(run({.weight = device.Input(weight.values),
                       .input_weight = device.Input(input.values),
                       .projection_weight = device.Input(projection.values),
                       .weight_scales = device.Input(weight.scales),
                       .input_weight_scales = device.Input(input.scales),
                       .projection_weight_scales = device.Input(projection.scales)}),
                  device.Read(run({.weight = device.Input(weight.Floats()),
                                   .input_weight = device.Input(input.Floats()),
                                   .projection_weight = device.Input(projection.Floats())})),
                  kCell);
  });
}

TEST(Int8Weights, ProjectedLstmFollowsItsFloatWeights) {
  for (const int64_t units : kUnitCounts) ExpectProjectedLstm(units);
}

void ExpectRnn(int64_t units) {
  using enum math::RnnCell;
  Random random;
  const Array x = random.Ragged(kF32, {4, 0, 1, 3}, 11);
  for (const auto& [kind, gates] : {std::pair{kLstm, 4}, {kGru, 3}, {kTanh, 1}}) {
    const math::RnnFunctor<Context> rnn({kind});
    const Weight input(gates * units, 11, random, true), hidden(gates * units, units, random, true);
    OnEveryDevice([&](Device& device) {
      const auto run = [&](const math::RnnParameters& parameters) {
        const Tensor rows = device.Input(x);
        Tensor y;
        rnn(device.context(), {rows}, std::span(&parameters, 1), {&y});
        return y;
      };
      const Tensor t[] = {device.Input(input.values),   device.Input(hidden.values),
                          device.Input(input.scales),   device.Input(hidden.scales),
                          device.Input(input.Floats()), device.Input(hidden.Floats())};
      device.Expect(run({&t[0], &t[1], nullptr, nullptr, &t[2], &t[3]}),
                    device.Read(run({&t[4], &t[5]})), kCell);
    });
  }
}

TEST(Int8Weights, RnnFollowsItsFloatWeights) {
  for (const int64_t units : kUnitCounts) ExpectRnn(units);
}

TEST(Int8Weights, NeedScalesOfTheRightShape) {
  OnEveryDevice([&](Device& device) {
    const Tensor values = device.Input({DataType::kInt8, {3, 2}});
    const Tensor floats = device.Input({kF32, {3, 2}});
    const auto pack = [&](const Tensor& weight, const Tensor& scales) {
      const math::FcWeights weights(device.context(), math::QuantizedWeight{weight, scales});
    };
    device.ExpectError({"weight must come with scales"}, [&] { pack(values, {}); });
    device.ExpectError({"scales must have shape [2]"}, [&] {
      pack(values, device.Input({kF32, {3}}));
    });
    device.ExpectError({"weight must be int8"}, [&] { pack(floats, device.Input({kF32, {2}})); });
  });
}

}  // namespace
}  // namespace scull::test
