#include "paddle/fluid/operators/math/fc.h"

#include "tests/harness/activation_reference.h"
#include "tests/harness/device.h"

namespace scull::test {
namespace {

using math::Activation;
using Functor = math::FcFunctor<Context>;

struct Case {
  int64_t rows;
  int64_t depth;
  int64_t columns;
  Activation activation = Activation::kIdentity;
  bool bias = true;
};

struct Data {
  // Weights shrink with the depth, so that sums stay near 1 and one absolute bound fits all cases.
  Data(const Case& shape, DataType dtype, Random& random)
      : x(random.Ragged(dtype, {shape.rows / 2, shape.rows - shape.rows / 2}, shape.depth)),
        weight(random.Values(dtype, {shape.depth, shape.columns}, -Scale(shape), Scale(shape))),
        bias(shape.bias ? random.Values(dtype, {shape.columns}) : Array(dtype, {shape.columns})) {}

  static double Scale(const Case& shape) {
    return 1 / std::sqrt(static_cast<double>(shape.depth + 1));
  }

  Array x, weight, bias;
};

Array Reference(const Case& shape, const Data& data) {
  Array y(data.x.dtype, {shape.rows, shape.columns}, data.x.lod);
  for (int64_t i = 0; i < shape.rows; ++i) {
    for (int64_t j = 0; j < shape.columns; ++j) {
      double sum = 0;
      for (int64_t k = 0; k < shape.depth; ++k) sum += data.x(i, k) * data.weight(k, j);
      y(i, j) = Activate(shape.activation, sum + data.bias[j]);
    }
  }
  return y;
}

void ExpectForward(const Case& shape, DataType dtype) {
  SCOPED_TRACE(fmt::format("{} x {} x {}", shape.rows, shape.depth, shape.columns));
  Random random;
  const Data data(shape, dtype, random);
  const Array want = Reference(shape, data);
  OnEveryDevice([&](Device& device) {
    const Tensor bias = device.Input(data.bias);
    const math::FcWeights weights(device.context(), device.Input(data.weight),
                                  shape.bias ? &bias : nullptr);
    Tensor y = device.Output(want, /*gap=*/shape.rows % 2);
    Functor({shape.activation})(device.context(), device.Input(data.x, /*gap=*/shape.rows % 3),
                                weights, &y);
    device.Expect(y, want, {.relative = 4, .absolute = 12});
  });
}

TEST(Fc, MatchesReferenceOnEveryTile) {
  for (int64_t rows = 1; rows <= 9; ++rows) {
    for (const int64_t columns : {1, 8, 16, 28, 32, 48, 64, 80, 111})
      ExpectForward({rows, 5, columns}, DataType::kFloat32);
  }
}

TEST(Fc, MatchesReferenceAcrossBlocksAndEpilogues) {
  const Case cases[] = {{0, 4, 3},
                        {3, 0, 5, Activation::kRelu},
                        {3, 4, 0},
                        {1, 33, 200, Activation::kRelu, false},
                        {2, 1100, 19, Activation::kTanh},
                        {4, 513, 300, Activation::kRelu},
                        {171, 16, 21, Activation::kSigmoid},
                        {17, 64, 100, Activation::kIdentity, false}};
  for (const DataType dtype : kFloatTypes) {
    for (const Case& shape : cases) ExpectForward(shape, dtype);
  }
}

TEST(Fc, KeepsNanInItsRowEvenThroughRelu) {
  const Array x(DataType::kFloat32, {2, 1, 2}, {NAN, 1, 2, -3});
  const Array weight(DataType::kFloat32, {2, 2}, {1, 2, 1, 1});
  const Array want(DataType::kFloat32, {2, 1, 2}, {NAN, NAN, 0, 1});
  OnEveryDevice([&](Device& device) {
    Tensor y;
    Functor({Activation::kRelu})(device.context(), device.Input(x), device.Input(weight), nullptr,
                                 &y);
    device.Expect(y, want);
  });
}

TEST(Fc, RefreshReplacesWeightAndBias) {
  const Array one(DataType::kFloat64, {1, 1}, std::vector<double>{1});
  const Array five(DataType::kFloat64, {1, 1}, std::vector<double>{5});
  OnEveryDevice([&](Device& device) {
    const Tensor x = device.Input(one);
    math::FcWeights weights(device.context(), x, &x);
    weights.Refresh(device.context(), device.Input(five));
    Tensor y;
    Functor()(device.context(), x, weights, &y);
    device.Expect(y, five);
  });
}

TEST(Fc, GradientsMatchCentralDifferences) {
  const Case cases[] = {
      {1, 3, 2}, {0, 3, 2}, {19, 7, 18, Activation::kRelu}, {5, 18, 3, Activation::kTanh}};
  Random random;
  for (const DataType dtype : kFloatTypes) {
    for (const Case& shape : cases) {
      Data data(shape, dtype, random);
      const Array y = Reference(shape, data);
      const Array dy = random.Values(dtype, y.shape);
      const auto loss = [&] { return Dot(Reference(shape, data), dy); };
      const Array want[] = {NumericGradient(data.x, loss), NumericGradient(data.weight, loss),
                            NumericGradient(data.bias, loss)};
      OnEveryDevice([&](Device& device) {
        Tensor got[] = {device.Output(want[0], 1), device.Output(want[1]), device.Output(want[2])};
        math::FcGradFunctor<Context>({shape.activation})(
            device.context(), device.Input(data.x, 2), device.Input(data.weight), device.Input(y),
            device.Input(dy), {&got[0], &got[1], &got[2]});
        for (int i = 0; i < 3; ++i) device.Expect(got[i], want[i], kGradientBound);
      });
    }
  }
}

TEST(Fc, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Tensor weight = device.Input({DataType::kFloat32, {3, 3}});
    const auto run = [&](const Tensor& x, const Tensor* bias, Tensor* y) {
      Functor()(device.context(), x, weight, bias, y);
    };
    Tensor x = device.Input({DataType::kFloat32, {2, 3}});
    Tensor y;
    device.ExpectError({"fc: x must have shape [2, 3], got float32[2, 4]"}, [&] {
      run(device.Input({DataType::kFloat32, {2, 4}}), nullptr, &y);
    });
    device.ExpectError({"x must be float32, got float64"}, [&] {
      run(device.Input({DataType::kFloat64, {2, 3}}), nullptr, &y);
    });
    device.ExpectError({"x must have rank 1 or more"}, [&] {
      run(device.Input({DataType::kFloat32, {}}), nullptr, &y);
    });
    device.ExpectError({"bias must have 3 elements"}, [&] { run(x, &x, &y); });
    device.ExpectError({"y must not overlap x"}, [&] { run(x, nullptr, &x); });
  });
}

#ifndef SCULL_TEST_GPU
TEST(Fc, RejectsWeightsPackedForAnotherVectorWidth) {
  if (SupportedIsas().back() != Isa::kAvx2 && SupportedIsas().back() != Isa::kAvx512) GTEST_SKIP();
  const CpuContext portable(CpuOptions{.isa = Isa::kPortable});
  const Tensor x = Tensor::Borrow(static_cast<float*>(nullptr), {0, 0});
  Tensor y;
  ExpectError({"another device or instruction set"},
              [&] { Functor()(CpuContext(), x, math::FcWeights(portable, x), &y); });
}
#endif

}  // namespace
}  // namespace scull::test
