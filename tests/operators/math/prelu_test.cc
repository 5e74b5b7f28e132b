#include "paddle/fluid/operators/math/prelu.h"

#include <cmath>

#include "tests/operators/math/pointwise_reference.h"

namespace scull::test {
namespace {

using Prelu = math::PreluFunctor<Context>;
using PreluGrad = math::PreluGradFunctor<Context>;
using Mode = math::PreluMode;

struct Case {
  math::PreluOptions options;
  Shape x;
  Shape alpha;  // as it broadcasts
};

const Case kCases[] = {
    {{Mode::kAll}, {}, {1}},
    {{Mode::kAll}, {3, 37}, {1}},
    {{Mode::kChannel}, {4, 7}, {7}},
    {{Mode::kChannel}, {2, 3, 3, 7}, {3, 1, 1}},
    {{Mode::kChannel, true}, {2, 2, 3, 19}, {19}},
    {{Mode::kChannel, true}, {1, 1, 1, 5}, {5}},
    {{Mode::kElement}, {3, 2, 9}, {1, 2, 9}},
    {{Mode::kChannel}, {0, 3, 2}, {3, 1}},
};

Array Reference(Array x, const Array& alpha) {
  for (int64_t i = 0; i < x.size(); ++i) {
    if (x[i] <= 0) x[i] *= alpha[alpha.size() == 1 ? 0 : Source(alpha.shape, x.shape, i)];
  }
  return x;
}

TEST(Prelu, MatchesTheReferenceAndItsCentralDifferences) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const Case& c : kCases) {
      Array x = random.Values(dtype, c.x);
      Array alpha = random.Values(dtype, c.alpha, -2, 2);
      const Array dy = random.Values(dtype, c.x);
      const auto loss = [&] { return Dot(Reference(x, alpha), dy); };
      const Array want_dx = NumericGradient(x, loss);
      const Array want_dalpha = NumericGradient(alpha, loss);
      OnEveryDevice([&](Device& device) {
        const Tensor slopes = device.Input(alpha);
        Tensor y = device.Input(x);
        Tensor dx = device.Output(x);
        Tensor dalpha = device.Output(alpha);
        PreluGrad{c.options}(device.context(), y, slopes, device.Input(dy), &dx, &dalpha);
        Prelu{c.options}(device.context(), y, slopes, &y);
        device.Expect(y, Reference(x, alpha), {.relative = 1, .floor = IsHalf(dtype) ? 1e-7 : 0});
        device.Expect(dx, want_dx, {.relative = 1, .floor = 1e-7});
        device.Expect(dalpha, want_dalpha, {.relative = 2, .absolute = 4, .floor = 1e-7});
      });
    }
  }
}

TEST(Prelu, KeepsNonFiniteValuesApartAndSkipsUnwantedGradients) {
  const Array x(DataType::kFloat32, {1, 4}, {INFINITY, -INFINITY, NAN, 0}, LodOfLengths({1}));
  const Array alpha(x.dtype, {4}, {0, 0.5, 0.5, 0.25});
  const Array ones(x.dtype, x.shape, {1, 1, 1, 1});
  OnEveryDevice([&](Device& device) {
    const Tensor input = device.Input(x);
    const Tensor slopes = device.Input(alpha);
    const PreluGrad gradient({Mode::kChannel});
    Tensor out;
    Prelu({Mode::kChannel})(device.context(), input, slopes, &out);
    device.Expect(out, x);
    gradient(device.context(), input, slopes, device.Input(ones), &out, nullptr);
    device.Expect(out, Array(x.dtype, x.shape, {1, 0.5, 0.5, 0.25}, x.lod));
    gradient(device.context(), input, slopes, device.Input(ones), nullptr, &out);
    device.Expect(out, Array(x.dtype, {4}, {0, -INFINITY, NAN, 0}));
  });
}

TEST(Prelu, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Tensor x = device.Input({DataType::kFloat32, {2, 3, 4}});
    const Tensor alpha = device.Input({DataType::kFloat32, {3}});
    Tensor y;
    device.ExpectError({"prelu: alpha must", "4"}, [&] {
      Prelu({Mode::kChannel, true})(device.context(), x, alpha, &y);
    });
    device.ExpectError({"prelu: x must", "rank"},
                       [&] { Prelu({Mode::kChannel})(device.context(), alpha, alpha, &y); });
  });
}

}  // namespace
}  // namespace scull::test
