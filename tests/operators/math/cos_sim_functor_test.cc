#include "paddle/fluid/operators/math/cos_sim_functor.h"

#include <algorithm>
#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

constexpr math::CosSimFunctor<Context> kCosSim;
constexpr math::CosSimGradFunctor<Context> kGrad;

struct Expected {
  Array z;
  Array x_norm;
  Array y_norm;
};

long double RowDot(const Array& a, int64_t a_row, const Array& b, int64_t b_row) {
  long double sum = 0;
  for (int64_t k = 0; k < a.shape[1]; ++k) sum += a(a_row, k) * b(b_row, k);
  return sum;
}

Array Norms(const Array& a) {
  Array norms(a.dtype, {a.shape[0], 1});
  for (int64_t r = 0; r < a.shape[0]; ++r) {
    norms[r] = static_cast<double>(std::sqrt(std::max(RowDot(a, r, a, r), 1e-8L)));
  }
  return norms;
}

Expected Reference(const Array& x, const Array& y) {
  Expected want{{x.dtype, {x.shape[0], 1}, x.lod}, Norms(x), Norms(y)};
  for (int64_t r = 0; r < x.shape[0]; ++r) {
    const int64_t other = r % y.shape[0];
    want.z[r] = static_cast<double>(RowDot(x, r, y, other) / want.x_norm[r] / want.y_norm[other]);
  }
  return want;
}

void Check(const Array& x, const Array& y) {
  const Expected want = Reference(x, y);
  OnEveryDevice([&](Device& device) {
    Tensor z = device.Output(want.z);
    Tensor x_norm = device.Output(want.x_norm);
    Tensor y_norm = device.Output(want.y_norm);
    kCosSim(device.context(), device.Input(x, /*gap=*/3), device.Input(y), &z, &x_norm, &y_norm);
    device.Expect(z, want.z, {.absolute = 8});
    device.Expect(x_norm, want.x_norm, {.relative = 4});
    device.Expect(y_norm, want.y_norm, {.relative = 4});
  });
}

TEST(CosSim, MatchesReference) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const int64_t width : {0, 1, 33, 256, 2500}) {
      SCOPED_TRACE(width);
      const Array x = random.Ragged(dtype, {2, 0, 3}, width);
      Check(x, random.Values(dtype, {5, width}));
      Check(x, random.Values(dtype, {1, width}));
    }
    Check({dtype, {0, 3}}, random.Values(dtype, {1, 3}));
  }
}

TEST(CosSim, TakesExtremeMagnitudes) {
  Random random;
  for (const double size : {0.0, 1e-30, 1e-6, 1e30}) {
    Array x = random.Values(DataType::kFloat32, {3, 19}, -size, size);
    x(2, 5) = NAN;
    Check(x, random.Values(x.dtype, x.shape, -size, size));
  }
}

TEST(CosSim, GradientMatchesCentralDifferences) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const int64_t y_rows : {4, 1}) {
      Array x = random.Values(dtype, {4, 21});
      Array y = random.Values(dtype, {y_rows, 21});
      const Array dz = random.Values(dtype, {4, 1});
      const auto loss = [&] { return Dot(Reference(x, y).z, dz); };
      const Array want_dx = NumericGradient(x, loss);
      const Array want_dy = NumericGradient(y, loss);
      OnEveryDevice([&](Device& device) {
        Tensor dx = device.Output(want_dx, /*gap=*/1);
        Tensor dy = device.Output(want_dy);
        kGrad(device.context(), device.Input(x), device.Input(y), device.Input(dz), &dx, nullptr);
        kGrad(device.context(), device.Input(x), device.Input(y), device.Input(dz), nullptr, &dy);
        device.Expect(dx, want_dx, {.absolute = 2, .floor = 1e-7});
        device.Expect(dy, want_dy, {.absolute = 2, .floor = 1e-7});
      });
    }
  }
}

TEST(CosSim, RejectsRowsThatDoNotMatch) {
  OnEveryDevice([&](Device& device) {
    for (const Shape& shape : {Shape{2, 6}, {4, 5}}) {
      Tensor z;
      device.ExpectError({"y must"}, [&] {
        kCosSim(device.context(), device.Input({DataType::kFloat32, {4, 6}}),
                device.Input({DataType::kFloat32, shape}), &z);
      });
    }
  });
}

}  // namespace
}  // namespace scull::test
