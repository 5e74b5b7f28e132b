#include "paddle/fluid/operators/math/rnn.h"

#include <algorithm>
#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using math::RnnCell;
using Functor = math::RnnFunctor<Context>;

constexpr Bound kBound = {.relative = 8, .absolute = 16};
constexpr RnnCell kCells[] = {RnnCell::kLstm, RnnCell::kGru, RnnCell::kTanh, RnnCell::kRelu};
constexpr int64_t kInputWidth = 3;

struct Case {
  int64_t directions() const { return options.bidirectional ? 2 : 1; }
  bool is_lstm() const { return options.cell == RnnCell::kLstm; }

  std::vector<int64_t> lengths;
  int64_t units;
  int64_t layers = 1;
  math::RnnOptions options = {};
  int64_t padded_length = -1;  // -1 means ragged
  bool optionals = true;       // initial states and biases
};

// Ragged rows in the case's layout.
Array Arrange(const Case& spec, const Array& rows, double padding) {
  if (spec.padded_length < 0) return rows;
  const int64_t sequences = std::ssize(spec.lengths);
  Array out(rows.dtype, {spec.padded_length, sequences, rows.shape[1]});
  std::fill(out.values.begin(), out.values.end(), padding);
  for (int64_t i = 0; i < sequences; ++i) {
    for (int64_t step = 0; step < spec.lengths[i]; ++step) {
      for (int64_t j = 0; j < rows.shape[1]; ++j)
        out(step * sequences + i, j) = rows(rows.lod[0][i] + step, j);
    }
  }
  return out;
}

struct Data {
  Data(const Case& spec, DataType dtype, Random& random) {
    const auto optional = [&](const Shape& shape) {
      return spec.optionals ? random.Values(dtype, shape) : Array(dtype, shape);
    };
    const int64_t rows = spec.units * (spec.is_lstm()                       ? 4
                                       : spec.options.cell == RnnCell::kGru ? 3
                                                                            : 1);
    const int64_t passes = spec.layers * spec.directions();
    const double scale = 1 / std::sqrt(static_cast<double>(spec.units));
    x = random.Ragged(dtype, spec.lengths, kInputWidth);
    h0 = optional({passes, std::ssize(spec.lengths), spec.units});
    c0 = optional(h0.shape);
    weights.reserve(4 * passes);
    for (int64_t pass = 0; pass < passes; ++pass) {
      const int64_t width = pass < spec.directions() ? kInputWidth : spec.directions() * spec.units;
      weights.push_back(random.Values(dtype, {rows, width}, -scale, scale));
      weights.push_back(random.Values(dtype, {rows, spec.units}, -scale, scale));
      weights.push_back(optional({rows}));
      weights.push_back(optional({rows}));
    }
  }

  Array x, h0, c0;
  std::vector<Array> weights;  // four for each pass
};

// The data on a device. Padded steps hold NaN, which nothing may read.
struct Operands {
  Operands(const Device& device, const Case& spec, const Data& data)
      : x(device.Input(Arrange(spec, data.x, NAN), 2)),
        lengths(device.Input({DataType::kInt32,
                              {std::ssize(spec.lengths)},
                              std::vector<double>(spec.lengths.begin(), spec.lengths.end())})),
        h0(device.Input(data.h0)),
        c0(device.Input(data.c0)),
        inputs{x, spec.padded_length >= 0 ? &lengths : nullptr, spec.optionals ? &h0 : nullptr,
               spec.optionals && spec.is_lstm() ? &c0 : nullptr},
        weights(data.weights.size()),
        parameters(weights.size() / 4) {
    for (size_t i = 0; i < weights.size(); ++i) weights[i] = device.Input(data.weights[i]);
    for (size_t i = 0; i < parameters.size(); ++i) {
      const Tensor* w = &weights[4 * i];
      parameters[i] = {w, w + 1, spec.optionals ? w + 2 : nullptr,
                       spec.optionals ? w + 3 : nullptr};
    }
  }

  Tensor x, lengths, h0, c0;
  math::RnnInputs inputs;
  std::vector<Tensor> weights;
  std::vector<math::RnnParameters> parameters;
};

std::vector<double> Affine(const Array& x, int64_t row, const Array& weight, const Array& bias) {
  std::vector<double> sums = bias.values;
  for (int64_t i = 0; i < weight.shape[0]; ++i) {
    for (int64_t k = 0; k < weight.shape[1]; ++k) sums[i] += x(row, k) * weight(i, k);
  }
  return sums;
}

void Step(RnnCell cell, const double* a, const double* b, int64_t units, double& h, double& c) {
  const auto z = [&](int gate) { return a[gate * units] + b[gate * units]; };
  const auto sigmoid = [&](int gate) { return 1 / (1 + std::exp(-z(gate))); };
  if (cell == RnnCell::kLstm) {
    c = sigmoid(0) * std::tanh(z(2)) + sigmoid(1) * c;
    h = sigmoid(3) * std::tanh(c);
  } else if (cell == RnnCell::kGru) {
    h = sigmoid(1) * h + (1 - sigmoid(1)) * std::tanh(a[2 * units] + sigmoid(0) * b[2 * units]);
  } else {
    h = cell == RnnCell::kTanh ? std::tanh(z(0)) : std::max(z(0), 0.0);
  }
}

struct Result {
  Array y, h, c;  // y is ragged
};

Result Reference(const Case& spec, const Data& data) {
  const int64_t units = spec.units, sequences = std::ssize(spec.lengths);
  Result out = {data.x, data.h0, data.c0};
  for (int64_t layer = 0; layer < spec.layers; ++layer) {
    const Array x = out.y;
    out.y = Array(x.dtype, {x.shape[0], spec.directions() * units}, x.lod);
    for (int64_t way = 0; way < spec.directions(); ++way) {
      const int64_t pass = layer * spec.directions() + way;
      const Array* w = &data.weights[4 * pass];
      for (int64_t i = 0; i < sequences; ++i) {
        for (int64_t step = 0, state = pass * sequences + i; step < spec.lengths[i]; ++step) {
          const int64_t row = way == 0 ? x.lod[0][i] + step : x.lod[0][i + 1] - 1 - step;
          const std::vector<double> a = Affine(x, row, w[0], w[2]),
                                    b = Affine(out.h, state, w[1], w[3]);
          for (int64_t j = 0; j < units; ++j) {
            Step(spec.options.cell, &a[j], &b[j], units, out.h(state, j), out.c(state, j));
            out.y(row, way * units + j) = out.h(state, j);
          }
        }
      }
    }
  }
  return out;
}

// Small enough for central differences.
std::vector<Case> SmallCases(RnnCell cell) {
  return {{{0, 3, 0, 1, 0}, 3, 2, {cell, true}, 4},
          {{2, 0, 1}, cell == RnnCell::kGru ? 17 : 9, 1, {cell}},
          {{2}, 1, 3, {cell}, 2},
          {{1, 2}, 2, 1, {cell}, 2, false},
          {{0, 0}, 2, 1, {cell, true}, 1},
          {{}, 2, 1, {cell}, 0}};
}

void ExpectMatch(const Case& spec, DataType dtype) {
  SCOPED_TRACE(fmt::format("cell {}, {} units", static_cast<int>(spec.options.cell), spec.units));
  Random random;
  const Data data(spec, dtype, random);
  const Result want = Reference(spec, data);
  const Array want_y = Arrange(spec, want.y, 0);
  OnEveryDevice([&](Device& device) {
    const Operands on(device, spec, data);
    const math::RnnWeights weights(device.context(), spec.options, on.parameters);
    Tensor y = device.Output(want_y, 1), h = device.Output(want.h), c = device.Output(want.c);
    Functor(spec.options)(device.context(), on.inputs, weights,
                          {&y, &h, spec.is_lstm() ? &c : nullptr});
    device.Expect(y, want_y, kBound);
    device.Expect(h, want.h, kBound);
    if (spec.is_lstm()) device.Expect(c, want.c, kBound);
  });
}

TEST(Rnn, MatchesReference) {
  for (const RnnCell cell : kCells) {
    for (const Case& spec : SmallCases(cell)) ExpectMatch(spec, DataType::kFloat32);
    ExpectMatch({{2, 1}, 5, 2, {cell, true}}, DataType::kFloat64);
  }
  // More steps than are projected at once, and more sequences than a band holds.
  ExpectMatch({{50, 2}, 2, 1, {RnnCell::kGru}, 50}, DataType::kFloat32);
  std::vector<int64_t> many(70, 0);
  many[1] = many[69] = 2;
  ExpectMatch({many, 2, 1, {RnnCell::kLstm}, 2}, DataType::kFloat32);
}

TEST(Rnn, TakesMoreUnitsThanAGpuBlockWalks) {
  for (const RnnCell cell : {RnnCell::kLstm, RnnCell::kGru}) {
    ExpectMatch({{1, 0, 2}, 513, 1, {cell}, 2}, DataType::kFloat32);
  }
}

TEST(Rnn, ASequenceGivesTheSameBitsAloneAsPaddedBesideOneWithNan) {
  for (const RnnCell cell : kCells) {
    const Case spec = {{3, 2, 0}, 5, 2, {cell, true}, 3, false};
    Random random;
    Data data(spec, DataType::kFloat32, random);
    data.x(0, 0) = NAN;
    OnEveryDevice([&](Device& device) {
      const Operands on(device, spec, data);
      const Tensor second = device.Input(data.x).Slice(3, 2).WithLod({{0, 2}});
      Tensor together, alone;
      Functor(spec.options)(device.context(), on.inputs, on.parameters, {&together});
      Functor(spec.options)(device.context(), {second}, on.parameters, {&alone});
      device.Expect(alone.WithLod({}),
                    device.Read(together.Reshape({3, 30}).Slice(0, 2).Columns(10, 10)));
      EXPECT_TRUE(std::isnan(device.Read(together)(0, 0)));
    });
  }
}

void ExpectGradients(const Case& spec, DataType dtype) {
  SCOPED_TRACE(fmt::format("cell {}, {} units", static_cast<int>(spec.options.cell), spec.units));
  Random random;
  Data data(spec, dtype, random);
  const Array want_y = Arrange(spec, Reference(spec, data).y, 0);
  const Result seeds = {random.Ragged(dtype, spec.lengths, spec.directions() * spec.units),
                        random.Values(dtype, data.h0.shape), random.Values(dtype, data.h0.shape)};
  const auto loss = [&] {
    const Result out = Reference(spec, data);
    return Dot(out.y, seeds.y) + Dot(out.h, seeds.h) + Dot(out.c, seeds.c);
  };
  std::vector<Array> want = {Arrange(spec, NumericGradient(data.x, loss), 0),
                             NumericGradient(data.h0, loss), NumericGradient(data.c0, loss)};
  want.reserve(3 + data.weights.size());
  for (Array& weight : data.weights) want.push_back(NumericGradient(weight, loss));

  OnEveryDevice([&](Device& device) {
    const Operands on(device, spec, data);
    Tensor y = device.Output(want_y), saved;
    Functor(spec.options)(device.context(), on.inputs, on.parameters, {&y}, &saved);
    device.Expect(y, want_y, kBound);

    std::vector<Tensor> got(want.size());
    for (size_t i = 0; i < got.size(); ++i) got[i] = device.Output(want[i]);
    std::vector<math::RnnTensors<Tensor>> d_parameters(on.parameters.size());
    for (size_t i = 0; i < d_parameters.size(); ++i) {
      Tensor* d = &got[3 + 4 * i];
      d_parameters[i] = {d, d + 1, d + 2, d + 3};
    }
    const Tensor d_y = device.Input(Arrange(spec, seeds.y, NAN), 1);
    const Tensor d_h = device.Input(seeds.h), d_c = device.Input(seeds.c);
    math::RnnGradFunctor<Context>(spec.options)(
        device.context(), on.inputs, on.parameters, saved,
        {&d_y, &d_h, spec.is_lstm() ? &d_c : nullptr},
        {&got[0], &got[1], spec.is_lstm() ? &got[2] : nullptr, d_parameters});
    for (size_t i = 0; i < got.size(); ++i) {
      if (i != 2 || spec.is_lstm()) device.Expect(got[i], want[i], kGradientBound);
    }
  });
}

TEST(Rnn, GradientsMatchCentralDifferences) {
  for (const RnnCell cell : kCells) {
    for (const Case& spec : SmallCases(cell)) {
      ExpectGradients(spec, spec.layers > 2 ? DataType::kFloat64 : DataType::kFloat32);
    }
  }
}

TEST(Rnn, RejectsBadArguments) {
  const Case spec = {{2, 1}, 2, 1, {RnnCell::kGru}, 2};
  Random random;
  const Data data(spec, DataType::kFloat32, random);
  OnEveryDevice([&](Device& device) {
    const Operands on(device, spec, data);
    const auto run = [&](const math::RnnOptions& options, const math::RnnInputs& inputs) {
      Tensor y;
      const Functor rnn(options);
      rnn(device.context(), inputs, on.parameters, {&y});
    };
    for (const double length : {-1.0, 3.0}) {
      const Tensor lengths = device.Input({DataType::kInt64, {2}, std::vector<double>{1, length}});
      device.ExpectError({"sequence 1 must be from 0 to 2"}, [&] {
        run(spec.options, {on.x, &lengths});
      });
    }
    device.ExpectError({"hidden_weight must have shape [8, 2]"}, [&] { run({}, {on.x}); });
    device.ExpectError({"expected 2 set(s)"}, [&] { run({RnnCell::kGru, true}, {on.x}); });
    device.ExpectError({"x must have shape [-1, -1, 3]"}, [&] { run(spec.options, {on.h0}); });
    device.ExpectError({"h0 must have shape [1, 2, 2]"}, [&] {
      run(spec.options, {on.x, nullptr, &on.weights[0]});
    });
    device.ExpectError({"at least one unit"}, [&] {
      const Tensor none = device.Input({DataType::kFloat32, {0, 0}});
      const math::RnnParameters layer[] = {{.input_weight = &none, .hidden_weight = &none}};
      Tensor y;
      Functor(spec.options)(device.context(), {on.x}, layer, {&y});
    });
    device.ExpectError({"only the LSTM"}, [&] { run(spec.options, {.x = on.x, .c0 = &on.c0}); });
  });
}

}  // namespace
}  // namespace scull::test
