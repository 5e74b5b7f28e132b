#include "paddle/fluid/operators/math/blas.h"

#include <cmath>

#include "tests/harness/device.h"
#include "tests/operators/math/product_reference.h"

namespace scull::test {
namespace {

using Gemm = math::GemmFunctor<Context>;
using MatMul = math::MatMulFunctor<Context>;
using MatMulGrad = math::MatMulGradFunctor<Context>;
using Trsm = math::TrsmFunctor<Context>;
constexpr DataType kF32 = DataType::kFloat32;

// The shapes of op(a), op(b) and their product.
struct Shapes {
  Shape a, b, c;
};

Array Filled(DataType dtype, const Shape& shape, double value) {
  return {dtype, shape, std::vector<double>(shape.numel(), value)};
}

void ExpectGemm(DataType dtype, const Shapes& shapes, const math::GemmOptions& options,
                int64_t gap) {
  SCOPED_TRACE(fmt::format("{} {} x {}, transposes {} {}", dtype, shapes.a, shapes.b,
                           options.transpose_a, options.transpose_b));
  Random random;
  const Shape stored = Stored(shapes.a, options.transpose_a);
  const Array a = options.alpha != 0 ? random.Values(dtype, stored) : Filled(dtype, stored, NAN);
  const Array b = random.Values(dtype, Stored(shapes.b, options.transpose_b));
  const Array c = random.Values(dtype, shapes.c);
  const Array want = ProductReference(a, options.transpose_a, b, options.transpose_b, c,
                                      options.alpha, options.beta);
  OnEveryDevice([&](Device& device) {
    Tensor got = options.beta != 0 ? device.Input(c, gap) : device.Output(c, gap);
    Gemm{options}(device.context(), device.Input(a, gap), device.Input(b, 2 * gap), &got);
    device.Expect(got, want, ProductBound(dtype, shapes.a.back()));
  });
}

TEST(BlasGemm, MatchesReferenceForEveryTranspositionAndBatchForm) {
  const Shapes cases[] = {
      {{7, 19}, {19, 5}, {7, 5}},        {{1, 9}, {9, 21}, {1, 21}},
      {{21, 9}, {9, 1}, {21, 1}},        {{3, 4, 6}, {3, 6, 5}, {3, 4, 5}},
      {{3, 4, 6}, {6, 5}, {3, 4, 5}},    {{4, 6}, {3, 6, 5}, {3, 4, 5}},
      {{0, 3}, {3, 2}, {0, 2}},          {{2, 3}, {3, 0}, {2, 0}},
      {{2, 3, 0}, {2, 0, 2}, {2, 3, 2}}, {{0, 2, 3}, {3, 2}, {0, 2, 2}},
  };
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const Shapes& shapes : cases) {
      for (const int flags : {0, 1, 2, 3}) {
        const bool transpose_a = (flags & 1) != 0;
        const bool transpose_b = (flags & 2) != 0;
        ExpectGemm(dtype, shapes, {transpose_a, transpose_b}, /*gap=*/0);
        ExpectGemm(dtype, shapes, {transpose_a, transpose_b, 0.5, -0.75}, /*gap=*/3);
      }
    }
  }
}

TEST(BlasGemm, CoversResultsOfSeveralTiles) {
  ExpectGemm(kF32, {{2, 530, 5}, {2, 5, 17}, {2, 530, 17}}, {.transpose_a = true}, 1);
  ExpectGemm(kF32, {{3, 9}, {9, 1100}, {3, 1100}}, {.transpose_b = true, .beta = 1}, 1);
  ExpectGemm(kF32, {{50, 4000}, {4000, 45}, {50, 45}}, {}, 0);
}

TEST(BlasGemm, ReadsNothingPastEightRowsOfOddWidth) {
  for (const int64_t m : {2, 9}) {
    for (const int64_t n : {2, 9}) {
      ExpectGemm(kF32, {{m, 16}, {16, n}, {m, n}}, {.transpose_a = true, .beta = 0.5}, 0);
      ExpectGemm(kF32, {{m, 8}, {8, n}, {m, n}}, {.transpose_b = m > n, .alpha = 2}, 0);
    }
  }
}

TEST(BlasGemm, ReadsNoFactorWhenAlphaIsZero) {
  for (const double beta : {0.0, 2.0}) {
    ExpectGemm(kF32, {{3, 4}, {4, 5}, {3, 5}}, {.alpha = 0, .beta = beta}, 1);
  }
}

TEST(BlasGemv, MatchesReference) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const Shape& shape : {Shape{600, 23}, Shape{1, 5}, Shape{4, 0}, Shape{0, 4}}) {
      for (const math::GemvOptions options : {math::GemvOptions{}, {true, 0.5, 2}, {true}}) {
        const Array a = random.Values(dtype, Stored(shape, options.transpose));
        const Array x = random.Values(dtype, {shape[1]});
        const Array y = random.Values(dtype, {shape[0]});
        const Array want =
            ProductReference(a, options.transpose, x, false, y, options.alpha, options.beta);
        OnEveryDevice([&](Device& device) {
          Tensor got = options.beta != 0 ? device.Input(y) : device.Output(y);
          math::GemvFunctor<Context>{options}(device.context(), device.Input(a, 2), device.Input(x),
                                              &got);
          device.Expect(got, want, ProductBound(dtype, shape[1]));
        });
      }
    }
  }
}

void ExpectMatMul(DataType dtype, const Shapes& shapes, const math::MatMulOptions& options,
                  int64_t gap) {
  SCOPED_TRACE(fmt::format("{} {} x {}, transposes {} {}", dtype, shapes.a, shapes.b,
                           options.transpose_x, options.transpose_y));
  Random random;
  Array x = random.Values(dtype, Stored(shapes.a, options.transpose_x));
  Array y = random.Values(dtype, Stored(shapes.b, options.transpose_y));
  const Array dout = random.Values(dtype, shapes.c);
  const auto forward = [&] {
    return ProductReference(x, options.transpose_x, y, options.transpose_y, dout, options.alpha);
  };
  const auto loss = [&] { return Dot(forward(), dout); };
  const Array want = forward();
  const Array want_dx = NumericGradient(x, loss);
  const Array want_dy = NumericGradient(y, loss);
  const int64_t out_gap = shapes.b.rank() > 1 ? gap : 0;
  OnEveryDevice([&](Device& device) {
    const Tensor left = device.Input(x, gap);
    const Tensor right = device.Input(y, gap);
    Tensor out = device.Output(want, out_gap);
    Tensor dx = device.Output(x, gap);
    Tensor dy = device.Output(y, gap);
    MatMul{options}(device.context(), left, right, &out);
    MatMulGrad{options}(device.context(), left, right, device.Input(dout, out_gap), &dx, nullptr);
    MatMulGrad{options}(device.context(), left, right, device.Input(dout), nullptr, &dy);
    device.Expect(out, want, ProductBound(dtype, shapes.a.back()));
    const Bound bound = {.relative = 4, .absolute = 4, .floor = kGradientBound.floor};
    device.Expect(dx, want_dx, bound);
    device.Expect(dy, want_dy, bound);
  });
}

TEST(BlasMatMul, BroadcastsAsNumPyDoesForwardAndBackward) {
  const Shapes cases[] = {
      {{5}, {5}, {}},
      {{5}, {2, 5, 3}, {2, 3}},
      {{2, 3, 5}, {5}, {2, 3}},
      {{3, 1, 5}, {5}, {3, 1}},
      {{2, 3, 4, 5}, {5, 2}, {2, 3, 4, 2}},
      {{4, 5}, {2, 3, 5, 2}, {2, 3, 4, 2}},
      {{2, 3, 2, 4}, {2, 3, 4, 3}, {2, 3, 2, 3}},
      {{2, 1, 4, 5}, {3, 5, 6}, {2, 3, 4, 6}},
      {{2, 3, 2, 2, 3}, {2, 1, 2, 3, 1}, {2, 3, 2, 2, 1}},
      {{0, 2, 3}, {1, 3, 2}, {0, 2, 2}},
      {{2, 1, 3, 2}, {0, 2, 4}, {2, 0, 3, 4}},
      {{2, 3, 0}, {0, 2}, {2, 3, 2}},
      {{2, 0, 3}, {2, 3, 2}, {2, 0, 2}},
  };
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const Shapes& shapes : cases) {
      for (const int flags : {0, 1, 2, 3}) {
        const int64_t gap = dtype == kF32 ? 0 : 1;
        ExpectMatMul(dtype, shapes, {(flags & 1) != 0, (flags & 2) != 0, 0.5}, gap);
      }
    }
  }
}

TEST(BlasMatMul, KeepsTheLodOfRowsAndPropagatesNan) {
  Random random;
  Array x = random.Ragged(kF32, {2, 0, 3}, 4);
  x(1, 2) = NAN;
  const Array y = random.Values(kF32, {4, 3});
  const Array want = ProductReference(x, false, y, false, {kF32, {5, 3}, x.lod});
  OnEveryDevice([&](Device& device) {
    Tensor out;
    MatMul()(device.context(), device.Input(x), device.Input(y), &out);
    device.Expect(out, want, ProductBound(kF32, 4));
  });
}

TEST(BlasMatMul, DoesNotWalkALongBatchOfEmptySums) {
  constexpr int64_t kLong = int64_t{1} << 50;
  const Array y(kF32, {3, 2});
  // The shapes of x, which is transposed, and of dout.
  const Shape cases[][2] = {{{kLong, 3, 0}, {kLong, 0, 2}}, {{0, kLong, 3, 1}, {0, kLong, 1, 2}}};
  OnEveryDevice([&](Device& device) {
    for (const auto& [x, dout] : cases) {
      Tensor dy = device.Output(y);
      MatMulGrad({.transpose_x = true})(device.context(), Tensor(device.context(), kF32, x),
                                        device.Input(y), Tensor(device.context(), kF32, dout),
                                        nullptr, &dy);
      device.Expect(dy, y);
    }
  });
}

// Multiplies a known x by a well-conditioned triangle, and solves for it again.
void ExpectTrsm(DataType dtype, int64_t batch, int64_t n, int64_t systems,
                const math::TrsmOptions& options, bool in_place) {
  Random random;
  const double scale = 1.0 / static_cast<double>(n + 1);
  Array triangle = random.Values(dtype, {batch, n, n}, -scale, scale);
  Array a = triangle;  // with NaN where it must not be read
  for (int64_t i = 0; i < a.size(); ++i) {
    const int64_t above = i % n - i / n % n;
    if (above == 0) {
      triangle[i] = options.unit_diagonal ? 1 : 1 + static_cast<double>(i % 4) / 4;
      a[i] = options.unit_diagonal ? NAN : triangle[i];
    } else if ((above > 0) != options.upper) {
      triangle[i] = 0;
      a[i] = NAN;
    }
  }
  const Array x = random.Values(dtype, Stored({batch, n, systems}, options.right));
  const Array b =
      options.right ? ProductReference(x, false, triangle, options.transpose, x, 1 / options.alpha)
                    : ProductReference(triangle, options.transpose, x, false, x, 1 / options.alpha);
  OnEveryDevice([&](Device& device) {
    const Tensor given = device.Input({dtype, b.shape, b.values}, 1);
    Tensor got = in_place ? given : device.Output(x, 2);
    Trsm{options}(device.context(), device.Input(a, 3), given, &got);
    device.Expect(got, x, {.absolute = 4 + std::sqrt(n)});
  });
}

TEST(BlasTrsm, SolvesEveryForm) {
  for (int flags = 0; flags < 16; ++flags) {
    SCOPED_TRACE(flags);
    const math::TrsmOptions options = {(flags & 1) != 0, (flags & 2) != 0, (flags & 4) != 0,
                                       (flags & 8) != 0, /*alpha=*/-2};
    ExpectTrsm(kFloatTypes[flags / 8], 2, 7, 3, options, /*in_place=*/false);
    ExpectTrsm(kFloatTypes[1 - flags / 8], 1, 137, 2, options, /*in_place=*/true);
  }
  for (const bool right : {false, true}) {
    ExpectTrsm(kF32, 2, 3, 131, {.right = right}, false);
    ExpectTrsm(kF32, 2, 0, 3, {.right = right}, false);
    ExpectTrsm(kF32, 2, 3, 0, {.right = right}, false);
  }
}

TEST(BlasTrsm, ReadsNothingPastEightRowsOfOddWidth) {
  for (int flags = 0; flags < 8; ++flags) {
    const math::TrsmOptions options = {(flags & 1) != 0, (flags & 2) != 0, (flags & 4) != 0};
    for (const int64_t systems : {1, 9}) ExpectTrsm(kF32, 1, 16, systems, options, false);
  }
}

TEST(BlasVectors, MatchReference) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const int64_t size : {0, 1, 37, 17001}) {
      const Array x = random.Values(dtype, {size});
      const Array y = random.Values(dtype, {size});
      Array axpy = y;
      Array scal = x;
      Array dot(dtype, {});
      Array asum(dtype, {});
      for (int64_t i = 0; i < size; ++i) {
        axpy[i] += 0.75 * x[i];
        scal[i] *= -1.5;
        dot[0] += x[i] * y[i];
        asum[0] += std::abs(x[i]);
      }
      OnEveryDevice([&](Device& device) {
        Tensor first = device.Input(x);
        Tensor second = device.Input(y);
        Tensor sum = device.Output(dot);
        math::DotFunctor<Context>()(device.context(), first, second, &sum);
        device.Expect(sum, dot, {.relative = 32, .absolute = std::sqrt(size)});
        math::AsumFunctor<Context>()(device.context(), first, &sum);
        device.Expect(sum, asum, {.relative = IsHalf(dtype) ? 1.0 : 32.0});
        math::AxpyFunctor<Context>(0.75)(device.context(), first, &second);
        device.Expect(second, axpy, {.absolute = 1});
        math::ScalFunctor<Context>(-1.5)(device.context(), &first);
        device.Expect(first, scal, {.absolute = 1});
      });
    }
  }
}

TEST(Blas, AFactorOfZeroHidesNan) {
  const Array nan = Filled(kF32, {3, 3}, NAN);
  const Array zeros(kF32, {3, 3});
  OnEveryDevice([&](Device& device) {
    Tensor y = device.Input(nan);
    math::ScalFunctor<Context>(0)(device.context(), &y);
    math::AxpyFunctor<Context>(0)(device.context(), device.Input(nan), &y);
    device.Expect(y, zeros);
    Tensor x = device.Output(zeros);
    Trsm({.alpha = 0})(device.context(), device.Input(nan), device.Input(nan), &x);
    device.Expect(x, zeros);
  });
}

TEST(Blas, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Context& context = device.context();
    const auto zeros = [&](const Shape& shape) { return device.Input({kF32, shape}); };
    Tensor square = zeros({3, 3});
    Tensor out;
    device.ExpectError({"gemm: cannot multiply", "inner sizes are 3 and 2"}, [&] {
      Gemm()(context, square, zeros({2, 3}), &out);
    });
    device.ExpectError({"b must have a's batch size"}, [&] {
      Gemm()(context, zeros({2, 3, 3}), zeros({4, 3, 3}), &out);
    });
    device.ExpectError({"c must be set"},
                       [&] { Gemm({.beta = 1})(context, square, square, &out); });
    device.ExpectError({"c must not overlap a"}, [&] {
      Gemm({.beta = 1})(context, square, zeros({3, 3}), &square);
    });
    device.ExpectError({"matmul: the leading dimensions", "do not broadcast"}, [&] {
      MatMul()(context, zeros({2, 3, 3}), zeros({4, 3, 3}), &out);
    });
    device.ExpectError({"dout must have shape [3, 3]"},
                       [&] { MatMulGrad()(context, square, square, zeros({3}), &out, nullptr); });
    device.ExpectError({"a must be square"}, [&] { Trsm()(context, zeros({2, 3}), square, &out); });
    device.ExpectError({"axpy: y must have shape [4]"},
                       [&] { math::AxpyFunctor<Context>(1)(context, zeros({4}), &square); });
  });
}

#ifndef SCULL_TEST_GPU
TEST(Blas, RefusesAStrideThatOpenBlasCannotTake) {
  float values[4] = {};
  const Tensor a = Tensor::Borrow(values, kF32, {1, 4}, Place::Cpu(), int64_t{1} << 31);
  const Tensor x = Tensor::Borrow(values, {4});
  Tensor y;
  ExpectError({"must be below 2^31, got 2147483648"},
              [&] { math::GemvFunctor<CpuContext>()(CpuContext(1), a, x, &y); });
}
#endif

}  // namespace
}  // namespace scull::test
