#include "paddle/fluid/operators/math/gru_compute.h"

#include "tests/harness/activation_reference.h"
#include "tests/harness/device.h"

namespace scull::test {
namespace {

using math::Activation;
using math::GruOptions;
using Functor = math::GruFunctor<Context>;

constexpr Bound kBound = {.relative = 8, .absolute = 16};

struct Case {
  std::vector<int64_t> lengths;
  int64_t size;
  GruOptions options = {};
  bool h0 = false;
  bool bias = true;
  int64_t input_width = 0;  // 0 means that the input is projected already
};

struct Data {
  Data(const Case& spec, DataType dtype, Random& random) {
    const int64_t size = spec.size;
    const double scale = 1 / std::sqrt(static_cast<double>(size));
    const Shape states = {std::ssize(spec.lengths), size};
    input = random.Ragged(dtype, spec.lengths, spec.input_width > 0 ? spec.input_width : 3 * size);
    weight = random.Values(dtype, {size, 3 * size}, -scale, scale);
    input_weight = random.Values(dtype, {spec.input_width, 3 * size}, -0.5, 0.5);
    bias = spec.bias ? random.Values(dtype, {3 * size}) : Array(dtype, {3 * size});
    h0 = spec.h0 ? random.Values(dtype, states) : Array(dtype, states);
  }

  math::GruParameters On(const Device& device, const Case& spec) const {
    return {device.Input(weight), spec.bias ? device.Input(bias) : Tensor(),
            spec.input_width > 0 ? device.Input(input_weight) : Tensor()};
  }

  Array input, weight, input_weight, bias, h0;
};

struct Result {
  Array hidden, gates;
};

Result Reference(const Case& spec, const Data& data) {
  const int64_t size = spec.size;
  const Array& x = data.input;
  Result out = {{x.dtype, {x.shape[0], size}, x.lod}, {x.dtype, {x.shape[0], 3 * size}, x.lod}};
  const auto projected = [&](int64_t row, int64_t column) {
    double sum = spec.input_width > 0 ? 0 : x(row, column);
    for (int64_t k = 0; k < spec.input_width; ++k) sum += x(row, k) * data.input_weight(k, column);
    return sum + data.bias[column];
  };
  for (int64_t sequence = 0; sequence < std::ssize(spec.lengths); ++sequence) {
    std::vector<double> h(size);
    for (int64_t j = 0; j < size; ++j) h[j] = data.h0(sequence, j);
    for (int64_t step = 0, length = spec.lengths[sequence]; step < length; ++step) {
      const int64_t row = x.lod[0][sequence] + (spec.options.reverse ? length - 1 - step : step);
      for (int64_t j = 0; j < 2 * size; ++j) {
        double sum = 0;
        for (int64_t k = 0; k < size; ++k) sum += h[k] * data.weight[k * 2 * size + j];
        out.gates(row, j) = Activate(spec.options.gate, sum + projected(row, j));
      }
      for (int64_t j = 0; j < size; ++j) {
        double sum = 0;
        for (int64_t k = 0; k < size; ++k)
          sum += out.gates(row, size + k) * h[k] * data.weight[(2 * size + k) * size + j];
        const double c = Activate(spec.options.candidate, sum + projected(row, 2 * size + j));
        const double u = out.gates(row, j);
        out.gates(row, 2 * size + j) = c;
        out.hidden(row, j) =
            spec.options.origin_mode ? u * h[j] + (1 - u) * c : (1 - u) * h[j] + u * c;
      }
      for (int64_t j = 0; j < size; ++j) h[j] = out.hidden(row, j);
    }
  }
  return out;
}

// Small enough for central differences.
std::vector<Case> SmallCases() {
  return {{{3}, 1},
          {{0, 4, 1, 0, 2, 0}, 5, {.reverse = true}, true},
          {{2, 3}, 17, {.origin_mode = true, .gate = Activation::kClampedSigmoid}, true, false},
          {{1, 1, 3, 2, 2, 1, 3, 1, 2}, 4, {true, true, Activation::kTanh, Activation::kRelu}},
          {{2, 1}, 8, {.gate = Activation::kRelu, .candidate = Activation::kIdentity}},
          {{0, 0}, 3, {}, true},
          {{}, 3}};
}

TEST(Gru, MatchesReference) {
  std::vector<Case> cases = SmallCases();
  cases.push_back({{5, 0, 7}, 9, {.reverse = true}, true, true, 6});
  cases.push_back({{4, 2}, 48, {}, false, false, 20});
  cases.push_back({{110, 3}, 3, {}, true, true, 2});  // more steps than are projected at once
  cases.push_back({std::vector<int64_t>(131, 1), 2, {}, true});  // more sequences than a band holds
  cases.push_back({{2, 3}, 130, {.reverse = true}});           // too wide for a GPU's shared memory
  cases.push_back({{1, 0, 2}, 515, {.reverse = true}, true});  // and for one block
  Random random;
  for (const DataType dtype : kFloatTypes) {
    for (const Case& spec : cases) {
      if (spec.size > 500 && dtype == DataType::kFloat64) continue;
      SCOPED_TRACE(fmt::format("{} sequences, {} units", spec.lengths.size(), spec.size));
      const Data data(spec, dtype, random);
      const Result want = Reference(spec, data);
      OnEveryDevice([&](Device& device) {
        const math::GruWeights weights(device.context(), data.On(device, spec));
        const Tensor h0 = device.Input(data.h0, 1);
        Tensor hidden = device.Output(want.hidden, 3);
        Tensor gates = device.Output(want.gates);
        Functor(spec.options)(device.context(), device.Input(data.input, 2), weights,
                              spec.h0 ? &h0 : nullptr, &hidden, &gates);
        device.Expect(hidden, want.hidden, kBound);
        device.Expect(gates, want.gates, kBound);
      });
    }
  }
}

TEST(Gru, BidirectionalIsTheConcatenationOfTwo) {
  const Case forward = {{4, 0, 6, 1}, 7, {}, false, true, 5};
  const Case backward = {forward.lengths, 18,    {.reverse = true, .origin_mode = true},
                         false,           false, 5};
  Random random;
  const Data first(forward, DataType::kFloat32, random);
  Data second(backward, DataType::kFloat32, random);
  second.input = first.input;
  const Array left = Reference(forward, first).hidden;
  const Array right = Reference(backward, second).hidden;
  OnEveryDevice([&](Device& device) {
    Tensor hidden = device.Output({DataType::kFloat32, {11, 25}});
    math::BidirectionalGruFunctor<Context>(forward.options, backward.options)(
        device.context(), device.Input(first.input), {device.context(), first.On(device, forward)},
        {device.context(), second.On(device, backward)}, &hidden);
    device.Expect(hidden.Columns(0, 7), left, kBound);
    device.Expect(hidden.Columns(7, 18), right, kBound);
  });
}

TEST(Gru, ASequenceGivesTheSameBitsAloneAsBesideOneWithNan) {
  const Case spec = {{6, 4, 9, 2}, 20};
  Random random;
  Data data(spec, DataType::kFloat32, random);
  data.input(0, 0) = NAN;
  OnEveryDevice([&](Device& device) {
    const Tensor input = device.Input(data.input);
    Tensor together;
    Tensor alone;
    Functor()(device.context(), input, data.On(device, spec), nullptr, &together);
    Functor()(device.context(), input.Slice(6, 4).WithLod({{0, 4}}), data.On(device, spec), nullptr,
              &alone);
    device.Expect(alone.WithLod({}), device.Read(together.Slice(6, 4)));
    EXPECT_TRUE(std::isnan(device.Read(together)(5, 19)));
  });
}

TEST(Gru, GradientsMatchCentralDifferences) {
  Random random;
  for (const DataType dtype : kFloatTypes) {
    for (const Case& spec : SmallCases()) {
      SCOPED_TRACE(fmt::format("{} sequences, {} units", spec.lengths.size(), spec.size));
      Data data(spec, dtype, random);
      const Array d_hidden = random.Ragged(dtype, spec.lengths, spec.size);
      const auto loss = [&] { return Dot(Reference(spec, data).hidden, d_hidden); };
      const Array want[] = {NumericGradient(data.input, loss), NumericGradient(data.weight, loss),
                            NumericGradient(data.bias, loss), NumericGradient(data.h0, loss)};
      OnEveryDevice([&](Device& device) {
        const math::GruParameters parameters = data.On(device, spec);
        const Tensor initial = device.Input(data.h0);
        const Tensor* h0 = spec.h0 ? &initial : nullptr;
        Tensor hidden;
        Tensor gates;
        Functor(spec.options)(device.context(), device.Input(data.input), parameters, h0, &hidden,
                              &gates);
        Tensor got[] = {device.Output(want[0], 1), device.Output(want[1]), device.Output(want[2]),
                        device.Output(want[3])};
        math::GruGradFunctor<Context>(spec.options)(device.context(), parameters.weight, h0, hidden,
                                                    gates, device.Input(d_hidden, 2),
                                                    {&got[0], &got[1], &got[2], &got[3]});
        for (int i = 0; i < 4; ++i) device.Expect(got[i], want[i], kGradientBound);
      });
    }
  }
}

TEST(Gru, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const auto zeros = [&](const Shape& shape) {
      return device.Input({DataType::kFloat32, shape});
    };
    const auto run = [&](const Tensor& input, const math::GruParameters& parameters,
                         const Tensor* h0) {
      Tensor hidden;
      Functor()(device.context(), input, parameters, h0, &hidden);
    };
    const Tensor input = zeros({3, 6}).WithLod({{0, 3}});
    const Tensor weight = zeros({2, 6});
    device.ExpectError({"gru: weight must have shape [-1, 6]"}, [&] {
      run(input, {zeros({2, 5})}, nullptr);
    });
    device.ExpectError({"weight must have at least one unit"}, [&] {
      run(input, {zeros({0, 0})}, nullptr);
    });
    device.ExpectError({"bias must have 6 elements"}, [&] {
      run(input, {weight, zeros({5})}, nullptr);
    });
    device.ExpectError({"input must have shape [-1, 4]"}, [&] {
      run(input, {weight, {}, zeros({4, 6})}, nullptr);
    });
    device.ExpectError({"input must have 1 level(s)", "got 0"}, [&] {
      run(zeros({3, 6}), {weight}, nullptr);
    });
    device.ExpectError({"h0 must have shape [1, 2]"}, [&] { run(input, {weight}, &weight); });
  });
}

}  // namespace
}  // namespace scull::test
