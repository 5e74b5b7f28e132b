#include "paddle/fluid/operators/math/matrix_inverse.h"

#include <algorithm>
#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Functor = math::MatrixInverseFunctor<Context>;

// Reduces [x | I] to [I | x^-1], in long double since it also judges float64.
Array Reference(const Array& x) {
  const int64_t n = x.shape.back();
  Array y(x.dtype, x.shape);
  for (int64_t top = 0; top * n < x.size(); top += n) {
    std::vector rows(n, std::vector<long double>(2 * n));
    for (int64_t i = 0; i < n; ++i) {
      for (int64_t j = 0; j < n; ++j) rows[i][j] = x(top + i, j);
      rows[i][n + i] = 1;
    }
    for (int64_t k = 0; k < n; ++k) {
      for (int64_t i = k + 1; i < n; ++i) {
        if (std::abs(rows[i][k]) > std::abs(rows[k][k])) rows[i].swap(rows[k]);
      }
      for (int64_t i = 0; i < n; ++i) {
        const long double factor = rows[i][k] / rows[k][k];
        for (int64_t j = 0; j < 2 * n && i != k; ++j) rows[i][j] -= factor * rows[k][j];
      }
    }
    for (int64_t i = 0; i < n * n; ++i) {
      y[top * n + i] = static_cast<double>(rows[i / n][n + i % n] / rows[i / n][i / n]);
    }
  }
  return y;
}

// Well-conditioned matrices whose large elements lie anywhere, so that they need pivoting.
Array Shuffled(DataType dtype, int64_t count, int64_t n) {
  Random random(n);
  const double noise = 0.5 / std::sqrt(n);
  Array x = random.Values(dtype, {count, n, n}, -noise, noise);
  for (int64_t top = 0; top < count * n; top += n) {
    for (int64_t i = 0; i < n; ++i) {
      x(top + i, i) = i % 2 == 0 ? 1.5 : -1.25;
      const int64_t other = top + random.Integer(0, i + 1);
      for (int64_t j = 0; j < n; ++j) std::swap(x(top + i, j), x(other, j));
    }
  }
  return x;
}

TEST(MatrixInverse, MatchesReference) {
  const int64_t batches[][2] = {{3, 1},  {5, 2},  {19, 3}, {17, 8}, {1, 20},
                                {2, 21}, {2, 67}, {0, 4},  {2, 0}};
  for (const auto& batch : batches) {
    for (const DataType dtype : kFloatTypes) {
      const Array x = Shuffled(dtype, batch[0], batch[1]);
      const Array want = Reference(x);
      OnEveryDevice([&](Device& device) {
        Tensor y = device.Output(want);
        Functor()(device.context(), device.Input(x), &y);
        device.Expect(y, want, {.relative = 8, .absolute = 2});
      });
    }
  }
}

TEST(MatrixInverse, KeepsExtremeValuesToTheirOwnMatrixInPlace) {
  const Array x(DataType::kFloat32, {3, 2, 2},
                {1e30, 2e30, 3e30, -4e30, 0, 1, NAN, 1, 1e-30, 2e-30, 3e-30, -4e-30});
  const Array want = Reference(x);
  OnEveryDevice([&](Device& device) {
    Tensor y = device.Input(x);
    Functor()(device.context(), y, &y);
    device.Expect(y, want, {.relative = 4});
  });
}

TEST(MatrixInverse, NamesASingularMatrix) {
  for (const int64_t n : {3, 21, 65}) {
    Array x = Shuffled(DataType::kFloat32, 2, n);
    // Equal rows cancel exactly, except across the panels of a large matrix.
    for (int64_t j = 0; j < n; ++j) x(n + 2, j) = n > 64 ? 0 : x(n, j);
    OnEveryDevice([&](Device& device) {
      Tensor y;
      device.ExpectError({"matrix 1", "singular"},
                         [&] { Functor()(device.context(), device.Input(x), &y); });
    });
  }
}

TEST(MatrixInverse, GradientMatchesCentralDifferences) {
  for (const DataType dtype : kFloatTypes) {
    Array x = Shuffled(dtype, 3, 5);
    const Array y(dtype, x.shape, Reference(x).values);
    const Array dy = Random().Values(dtype, x.shape);
    const Array want = NumericGradient(x, [&] { return Dot(Reference(x), dy); });
    OnEveryDevice([&](Device& device) {
      Tensor dx = device.Output(want);
      math::MatrixInverseGradFunctor<Context>()(device.context(), device.Input(y), device.Input(dy),
                                                &dx);
      device.Expect(dx, want, {4, 4, kGradientBound.floor});
    });
  }
}

TEST(MatrixInverse, RejectsWhatIsNotSquare) {
  OnEveryDevice([&](Device& device) {
    for (const Shape& shape : {Shape{4}, Shape{2, 3}}) {
      const Tensor x = device.Input({DataType::kFloat32, shape});
      Tensor y;
      device.ExpectError({"square"}, [&] { Functor()(device.context(), x, &y); });
    }
  });
}

}  // namespace
}  // namespace scull::test
