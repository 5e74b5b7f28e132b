#include "paddle/fluid/operators/math/lstm_compute.h"

#include "tests/harness/activation_reference.h"
#include "tests/harness/device.h"

namespace scull::test {
namespace {

using enum math::Activation;
using Functor = math::LstmFunctor<Context>;
using GradFunctor = math::LstmGradFunctor<Context>;

constexpr Bound kBound = {.relative = 8, .absolute = 16};

enum Feature : unsigned { kH0 = 1, kC0 = 2, kBias = 4, kPeepholes = 8 };
constexpr unsigned kAll = kH0 | kC0 | kBias | kPeepholes;

struct Case {
  bool has(Feature feature) const { return (features & feature) != 0; }
  int64_t width() const { return projection > 0 ? projection : size; }
  std::string name() const {
    return fmt::format("{} sequences, {} units, width {}", lengths.size(), size, width());
  }

  std::vector<int64_t> lengths;
  int64_t size;
  unsigned features = kBias;
  math::LstmOptions options = {};
  int64_t projection = 0;   // its width; 0 means none
  int64_t input_width = 0;  // 0 means that the input is projected already
};

// What a case lacks is zeros, or has no elements.
struct Data {
  Data(const Case& spec, DataType dtype, Random& random) {
    const int64_t size = spec.size, sequences = std::ssize(spec.lengths);
    const auto optional = [&](Feature feature, const Shape& shape) {
      return spec.has(feature) ? random.Values(dtype, shape) : Array(dtype, shape);
    };
    const auto matrix = [&](int64_t rows, int64_t columns) {
      const double scale = 1 / std::sqrt(static_cast<double>(rows + 1));
      return random.Values(dtype, {rows, columns}, -scale, scale);
    };
    input = random.Ragged(dtype, spec.lengths, spec.input_width > 0 ? spec.input_width : 4 * size);
    weight = matrix(spec.width(), 4 * size);
    input_weight = matrix(spec.input_width, 4 * size);
    projection_weight = matrix(size, spec.projection);
    bias = optional(kBias, {(spec.has(kPeepholes) ? 7 : 4) * size});
    h0 = optional(kH0, {sequences, spec.width()});
    c0 = optional(kC0, {sequences, size});
  }

  math::LstmParameters On(const Device& device, const Case& spec) const {
    return {device.Input(weight), spec.has(kBias) ? device.Input(bias) : Tensor(),
            spec.input_width > 0 ? device.Input(input_weight) : Tensor(),
            spec.projection > 0 ? device.Input(projection_weight) : Tensor(), spec.has(kPeepholes)};
  }

  Array input, weight, input_weight, projection_weight, bias, h0, c0;
};

struct Result {
  Array hidden, cell, gates;
};

using Vector = std::vector<double>;

Vector RowOf(const Array& array, int64_t row) {
  const auto first = array.values.begin() + row * array.shape.back();
  return {first, first + array.shape.back()};
}

Vector Times(const Vector& x, const Array& matrix) {
  Vector y(matrix.shape[1]);
  for (int64_t k = 0; k < std::ssize(x); ++k) {
    for (int64_t j = 0; j < std::ssize(y); ++j) y[j] += x[k] * matrix(k, j);
  }
  return y;
}

double Clip(double limit, double x) { return limit > 0 ? std::clamp(x, -limit, limit) : x; }

void ReferenceStep(const Case& spec, const Data& data, int64_t row, Vector& h, Vector& c,
                   Result& out) {
  const math::LstmOptions& options = spec.options;
  const int64_t size = spec.size;
  Vector x = RowOf(data.input, row);
  if (spec.input_width > 0) x = Times(x, data.input_weight);
  const Vector recurrent = Times(h, data.weight);
  Vector m(size);
  for (int64_t j = 0; j < size; ++j) {
    const auto gate = [&](int64_t index) {
      const int64_t at = index * size + j;
      double z = x[at] + recurrent[at] + data.bias[at];
      if (index > 0 && spec.has(kPeepholes)) z += data.bias[3 * size + at] * c[j];
      return out.gates(row, at) = Activate(index == 0 ? options.candidate : options.gate, z);
    };
    out.cell(row, j) = c[j] = Clip(options.cell_clip, gate(0) * gate(1) + gate(2) * c[j]);
    m[j] = gate(3) * Activate(options.cell, c[j]);
  }
  h = spec.projection > 0 ? Times(m, data.projection_weight) : m;
  for (int64_t j = 0; j < spec.width(); ++j) {
    if (spec.projection > 0)
      h[j] = Clip(options.projection_clip, Activate(options.projection, h[j]));
    out.hidden(row, j) = h[j];
  }
}

Result Reference(const Case& spec, const Data& data) {
  const Array& x = data.input;
  const auto rows_of = [&](int64_t width) { return Array(x.dtype, {x.shape[0], width}, x.lod); };
  Result out = {rows_of(spec.width()), rows_of(spec.size), rows_of(4 * spec.size)};
  for (int64_t sequence = 0; sequence < std::ssize(spec.lengths); ++sequence) {
    Vector h = RowOf(data.h0, sequence);
    Vector c = RowOf(data.c0, sequence);
    for (int64_t step = 0, length = spec.lengths[sequence]; step < length; ++step) {
      const int64_t row = x.lod[0][sequence] + (spec.options.reverse ? length - 1 - step : step);
      ReferenceStep(spec, data, row, h, c, out);
    }
  }
  return out;
}

// Small enough for central differences.
std::vector<Case> SmallCases() {
  return {
      {{3}, 1},
      {{0, 4, 1, 0, 2, 0}, 5, kAll, {.reverse = true}},
      {{2, 3}, 17, kH0, {.gate = kClampedSigmoid, .cell_clip = 0.25}},
      {{1, 1, 3, 2, 2, 1, 3, 1, 2}, 4, kC0 | kBias | kPeepholes, {true, kTanh, kRelu, kSigmoid}},
      // Without a projection, its options have no effect.
      {{2, 1}, 8, kBias, {false, kRelu, kIdentity, kIdentity, kRelu, 0, 0.01}},
      {{3, 0, 2}, 18, kAll, {.projection = kTanh, .cell_clip = 0.5, .projection_clip = 0.1}, 3},
      {{1, 4}, 2, kBias, {.reverse = true, .projection = kSigmoid}, 19},
      {{0, 0}, 3, kAll, {}, 2},
      {{}, 3}};
}

TEST(Lstm, MatchesReference) {
  std::vector<Case> cases = SmallCases();
  cases.push_back({{5, 0, 7}, 9, kAll, {.reverse = true}, 4, 6});
  cases.push_back({{4, 2}, 48, 0, {}, 0, 20});
  // More steps than are projected at once, and more sequences than a band holds.
  cases.push_back({{55, 3}, 3, kAll, {}, 0, 2});
  cases.push_back({std::vector<int64_t>(67, 1), 2, kAll});
  // Too wide for a GPU's shared memory, and for one block.
  cases.push_back({{2, 3}, 130, kAll, {.reverse = true}, 120});
  cases.push_back({{1, 0, 2}, 515, kH0 | kBias, {.reverse = true}});
  cases.push_back({{2, 3}, 5, kAll, {.projection = kTanh, .projection_clip = 0.1}, 514, 3});
  Random random;
  for (const DataType dtype : kFloatTypes) {
    for (const Case& spec : cases) {
      if (spec.size > 500 && dtype == DataType::kFloat64) continue;
      SCOPED_TRACE(spec.name());
      const Data data(spec, dtype, random);
      const Result want = Reference(spec, data);
      OnEveryDevice([&](Device& device) {
        const math::LstmWeights weights(device.context(), data.On(device, spec));
        const Tensor h0 = device.Input(data.h0, 1);
        const Tensor c0 = device.Input(data.c0, 2);
        Tensor hidden = device.Output(want.hidden, 3);
        Tensor cell = device.Output(want.cell, 1);
        Tensor gates = device.Output(want.gates);
        Functor(spec.options)(device.context(), device.Input(data.input, 2), weights,
                              spec.has(kH0) ? &h0 : nullptr, spec.has(kC0) ? &c0 : nullptr, &hidden,
                              &cell, &gates);
        device.Expect(hidden, want.hidden, kBound);
        device.Expect(cell, want.cell, kBound);
        device.Expect(gates, want.gates, kBound);
      });
    }
  }
}

TEST(Lstm, ASequenceGivesTheSameBitsAloneAsBesideOneWithNan) {
  const Case spec = {{6, 4, 9, 2}, 20, kBias, {.cell_clip = 0.5, .projection_clip = 0.5}, 7};
  Random random;
  Data data(spec, DataType::kFloat32, random);
  data.input(0, 0) = NAN;
  OnEveryDevice([&](Device& device) {
    const auto run = [&](const Tensor& input) {
      Tensor hidden;
      Functor(spec.options)(device.context(), input, data.On(device, spec), nullptr, nullptr,
                            &hidden);
      return hidden;
    };
    const Tensor input = device.Input(data.input);
    const Tensor together = run(input);
    const Tensor alone = run(input.Slice(6, 4).WithLod({{0, 4}}));
    device.Expect(alone.WithLod({}), device.Read(together.Slice(6, 4)));
    EXPECT_TRUE(std::isnan(device.Read(together)(5, 6)));
  });
}

// Lets a gradient flow into one output or both. Into the cell alone, it asks for d_c0 alone.
void ExpectGradients(const Case& spec, DataType dtype, bool into_hidden, bool into_cell) {
  SCOPED_TRACE(spec.name());
  Random random;
  Data data(spec, dtype, random);
  const Array d_hidden = random.Ragged(dtype, spec.lengths, spec.width());
  const Array d_cell = random.Ragged(dtype, spec.lengths, spec.size);
  const auto loss = [&] {
    const Result out = Reference(spec, data);
    return (into_hidden ? Dot(out.hidden, d_hidden) : 0) + (into_cell ? Dot(out.cell, d_cell) : 0);
  };
  std::vector<Array> want;
  for (Array* x :
       {&data.input, &data.weight, &data.bias, &data.projection_weight, &data.h0, &data.c0}) {
    want.push_back(NumericGradient(*x, loss));
  }
  OnEveryDevice([&](Device& device) {
    const math::LstmParameters parameters = data.On(device, spec);
    const Tensor initial[] = {device.Input(data.h0), device.Input(data.c0, 1)};
    const Tensor* h0 = spec.has(kH0) ? &initial[0] : nullptr;
    const Tensor* c0 = spec.has(kC0) ? &initial[1] : nullptr;
    Tensor hidden, cell, gates;
    Functor(spec.options)(device.context(), device.Input(data.input), parameters, h0, c0, &hidden,
                          &cell, &gates);
    const Tensor seeds[] = {device.Input(d_hidden, 2), device.Input(d_cell, 1)};
    Tensor got[] = {device.Output(want[0], 1), device.Output(want[1]),
                    device.Output(want[2]),    device.Output(want[3]),
                    device.Output(want[4], 2), device.Output(want[5], 1)};
    const math::LstmGradients all = {
        &got[0], &got[1], &got[2], spec.projection > 0 ? &got[3] : nullptr, &got[4], &got[5]};
    GradFunctor(spec.options)(device.context(), parameters, h0, c0, hidden, cell, gates,
                              into_hidden ? &seeds[0] : nullptr, into_cell ? &seeds[1] : nullptr,
                              into_hidden ? all : math::LstmGradients{.c0 = all.c0});
    for (int i = into_hidden ? 0 : 5; i < 6; ++i) device.Expect(got[i], want[i], kGradientBound);
  });
}

TEST(Lstm, GradientsMatchCentralDifferences) {
  for (const DataType dtype : kFloatTypes) {
    for (const Case& spec : SmallCases()) ExpectGradients(spec, dtype, true, true);
  }
}

TEST(Lstm, GradientsFlowFromEitherOutputAlone) {
  for (const int64_t projection : {0, 2}) {
    const Case spec = {{3, 1}, 5, kAll, {}, projection};
    ExpectGradients(spec, DataType::kFloat32, true, false);
    ExpectGradients(spec, DataType::kFloat32, false, true);
  }
}

TEST(Lstm, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const auto zeros = [&](const Shape& shape) {
      return device.Input({DataType::kFloat32, shape});
    };
    const Tensor input = zeros({3, 8}).WithLod({{0, 3}});
    const Tensor weight = zeros({2, 8});
    const auto expect = [&](const char* words, const Tensor& x,
                            const math::LstmParameters& parameters, const Tensor* h0 = nullptr,
                            const Tensor* c0 = nullptr) {
      Tensor hidden;
      device.ExpectError({"lstm: ", words},
                         [&] { Functor()(device.context(), x, parameters, h0, c0, &hidden); });
    };
    expect("weight must have shape [-1, 12]", input, {zeros({3, 8})});
    expect("projection_weight must have shape [-1, 2]", input, {weight, {}, {}, zeros({2, 3})});
    expect("weight must have at least one unit", input, {zeros({0, 0})});
    expect("and a state, got float32[0, 8]", input, {zeros({0, 8}), {}, {}, zeros({2, 0})});
    expect("bias must have 8 elements", input, {weight, zeros({14})});
    expect("bias must have 14 elements", input, {weight, zeros({8}), {}, {}, true});
    expect("bias must be set", input, {.weight = weight, .peepholes = true});
    expect("input must have shape [-1, 4]", input, {weight, {}, zeros({4, 8})});
    expect("input must have 1 level(s)", zeros({3, 8}), {weight});
    expect("h0 must have shape [1, 2]", input, {weight}, &weight);
    expect("c0 must have shape [1, 2]", input, {weight}, nullptr, &weight);

    const Tensor states = zeros({3, 2}).WithLod({{0, 3}});
    Tensor out;
    device.ExpectError({"there is no projection_weight"}, [&] {
      GradFunctor()(device.context(), {weight}, nullptr, nullptr, states, states, input, &states,
                    nullptr, {.projection_weight = &out});
    });
  });
}

}  // namespace
}  // namespace scull::test
