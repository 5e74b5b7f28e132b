#include "paddle/fluid/operators/math/lstm_unit.h"

#include <algorithm>

#include "tests/harness/activation_reference.h"
#include "tests/harness/device.h"

namespace scull::test {
namespace {

using math::LstmGateOrder;

struct Case {
  int64_t rows;
  int64_t size;
  math::LstmUnitOptions options;
  std::string order;  // the options', spelled out
};

struct Result {
  Array hidden, cell;
};

Result Reference(const Case& spec, const Array& z, const Array& c0) {
  const math::LstmOptions& step = spec.options.step;
  Result out = {c0, c0};
  for (int64_t row = 0; row < spec.rows; ++row) {
    for (int64_t j = 0; j < spec.size; ++j) {
      const auto sum = [&](char gate) {
        return z(row, static_cast<int64_t>(spec.order.find(gate)) * spec.size + j);
      };
      double c = Activate(step.candidate, sum('g')) * Activate(step.gate, sum('i')) +
                 Activate(step.gate, sum('f') + spec.options.forget_bias) * c0(row, j);
      if (step.cell_clip > 0) c = std::clamp(c, -step.cell_clip, step.cell_clip);
      out.cell(row, j) = c;
      out.hidden(row, j) = Activate(step.gate, sum('o')) * Activate(step.cell, c);
    }
  }
  return out;
}

TEST(LstmUnit, ValuesAndGradientsMatchReference) {
  const Case cases[] = {
      {5, 1, {}, "gifo"},
      {3,
       19,
       {{.cell = math::Activation::kIdentity, .cell_clip = 0.5, .order = LstmGateOrder::kIfgo}},
       "ifgo"},
      {1, 259, {{.order = LstmGateOrder::kIfog}, 0.75}, "ifog"},
      {0, 4, {}, "gifo"}};
  Random random;
  for (const DataType dtype : kFloatTypes) {
    for (const Case& spec : cases) {
      SCOPED_TRACE(spec.size);
      Array z = random.Values(dtype, {spec.rows, 4 * spec.size}, -2, 2);
      Array c0 = random.Values(dtype, {spec.rows, spec.size});
      const Result want = Reference(spec, z, c0);
      const Result seeds = {random.Values(dtype, c0.shape), random.Values(dtype, c0.shape)};
      const auto loss = [&] {
        const Result out = Reference(spec, z, c0);
        return Dot(out.hidden, seeds.hidden) + Dot(out.cell, seeds.cell);
      };
      const Array want_d_z = NumericGradient(z, loss), want_d_c0 = NumericGradient(c0, loss);
      OnEveryDevice([&](Device& device) {
        Tensor hidden = device.Output(c0, 1), cell = device.Output(c0), gates = device.Output(z);
        math::LstmUnitFunctor<Context>(spec.options)(device.context(), device.Input(z, 3),
                                                     device.Input(c0, 1), &hidden, &cell, &gates);
        device.Expect(hidden, want.hidden, {.relative = 4, .absolute = 4});
        device.Expect(cell, want.cell, {.relative = 4, .absolute = 4});
        Tensor d_z = device.Output(z, 2), d_c0 = device.Output(c0);
        math::LstmUnitGradFunctor<Context>(spec.options)(device.context(), device.Input(c0), cell,
                                                         gates, device.Input(seeds.hidden),
                                                         device.Input(seeds.cell), &d_z, &d_c0);
        device.Expect(d_z, want_d_z, kGradientBound);
        device.Expect(d_c0, want_d_c0, kGradientBound);
      });
    }
  }
}

TEST(LstmUnit, DoesNotWalkManyEmptyRows) {
  OnEveryDevice([&](Device& device) {
    const Tensor empty(device.context(), DataType::kFloat32, {int64_t{1} << 50, 0});
    Tensor hidden, cell, d_z;
    math::LstmUnitFunctor<Context>()(device.context(), empty, empty, &hidden, &cell);
    math::LstmUnitGradFunctor<Context>()(device.context(), empty, empty, empty, empty, empty, &d_z,
                                         nullptr);
    EXPECT_EQ(hidden.shape(), empty.shape());
    EXPECT_EQ(d_z.shape(), empty.shape());
  });
}

TEST(LstmUnit, RejectsSumsOfAnotherWidth) {
  OnEveryDevice([&](Device& device) {
    const Tensor c0 = device.Input({DataType::kFloat32, {2, 3}});
    Tensor hidden, cell;
    device.ExpectError({"lstm_unit: z must have shape [2, 12]"}, [&] {
      math::LstmUnitFunctor<Context>()(device.context(), c0, c0, &hidden, &cell);
    });
  });
}

}  // namespace
}  // namespace scull::test
