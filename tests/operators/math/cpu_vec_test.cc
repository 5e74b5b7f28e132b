#include "paddle/fluid/operators/math/cpu_vec.h"

#include <cmath>

#include "tests/harness/activation_reference.h"
#include "tests/harness/device.h"
#include "tests/harness/encoding.h"

namespace scull::test {
namespace {

constexpr double kScalar = 0.375;

template <typename T>
std::span<T> Writable(Tensor& tensor) {
  return {tensor.data<T>(), static_cast<size_t>(tensor.numel())};
}

// Runs `call(context, x, y, z, out)` into an array of its own, and in place.
template <typename T, typename Call>
void ExpectMapOf(const Array& x, const Call& call,
                 const std::function<double(double, double, double)>& reference, Bound bound) {
  Random random(7);
  const Array y = random.Values(x.dtype, x.shape);
  const Array z = random.Values(x.dtype, x.shape);
  Array want = x;
  for (int64_t i = 0; i < x.size(); ++i) want[i] = RoundTo(x.dtype, reference(x[i], y[i], z[i]));
  OnEveryDevice([&](Device& device) {
    const Tensor first = device.Input(x), second = device.Input(y), third = device.Input(z);
    for (Tensor out : {device.Output(want), first}) {
      call(device.context(), first.values<T>(), second.values<T>(), third.values<T>(),
           Writable<T>(out));
      device.Expect(out, want, bound);
    }
  });
}

template <typename Call>
void ExpectMap(const Call& call, const std::function<double(double, double, double)>& reference,
               Bound bound = {}) {
  Random random;
  for (const DataType dtype : kFloatTypes) {
    for (const int64_t size : {0, 1, 7, 16, 45}) {
      Array x = random.Values(dtype, {size}, -2, 2);
      if (size > 1) x[size - 1] = NAN;
      VisitFloat(dtype, [&]<typename T>() { ExpectMapOf<T>(x, call, reference, bound); });
    }
  }
}

TEST(CpuVec, ArithmeticWithAScalarIsCorrectlyRounded) {
  ExpectMap([](auto& cpu, auto x, auto, auto, auto out) { math::VecScale(cpu, kScalar, x, out); },
            [](double x, double, double) { return kScalar * x; });
  ExpectMap([](auto& cpu, auto x, auto, auto, auto out) { math::VecAddBias(cpu, kScalar, x, out); },
            [](double x, double, double) { return x + kScalar; });
  ExpectMap([](auto& cpu, auto x, auto, auto, auto out) { math::VecBiasSub(cpu, kScalar, x, out); },
            [](double x, double, double) { return kScalar - x; });
  ExpectMap([](auto& cpu, auto x, auto, auto, auto out) { math::VecClip(cpu, kScalar, x, out); },
            [](double x, double, double) { return x < kScalar ? kScalar : x; });
}

TEST(CpuVec, ArithmeticOnArraysMatchesReference) {
  ExpectMap([](auto& cpu, auto x, auto y, auto, auto out) { math::VecAdd(cpu, x, y, out); },
            [](double x, double y, double) { return x + y; });
  ExpectMap([](auto& cpu, auto x, auto y, auto, auto out) { math::VecMul(cpu, x, y, out); },
            [](double x, double y, double) { return x * y; });
  ExpectMap([](auto& cpu, auto x, auto y, auto z, auto out) { math::VecCross(cpu, x, y, z, out); },
            [](double x, double y, double z) { return x * y + (1 - x) * z; }, {.absolute = 4});
}

TEST(CpuVec, ActivationsMatchReference) {
  for (const math::Activation kind : kActivations) {
    ExpectMap(
        [&](auto& cpu, auto x, auto, auto, auto out) { math::VecActivate(cpu, kind, x, out); },
        [&](double x, double, double) { return Activate(kind, x); }, {.relative = 4});
  }
}

TEST(CpuVec, ExpHoldsFromUnderflowToOverflow) {
  for (const DataType dtype : kFloatTypes) {
    const double overflow = dtype == DataType::kFloat32 ? 88.72 : 709.78;
    std::vector<double> values = {NAN, INFINITY, -INFINITY, 0, overflow, overflow + 0.01};
    for (int i = -1000; i <= 1000; ++i) values.push_back(overflow * i / 900);
    VisitFloat(dtype, [&]<typename T>() {
      ExpectMapOf<T>(
          {dtype, {std::ssize(values)}, values},
          [](auto& cpu, auto x, auto, auto, auto out) { math::VecExp(cpu, x, out); },
          [](double x, double, double) { return std::exp(x); },
          {.relative = 3, .floor = 1.2 * SmallestNormal(dtype)});
    });
  }
}

template <typename T>
void ExpectSums(const Array& x, const Array& y) {
  long double sum = 0;
  long double dot = 0;
  for (int64_t i = 0; i < x.size(); ++i) {
    sum += x[i];
    dot += static_cast<long double>(x[i]) * y[i];
  }
  const Array want(x.dtype, {2}, {static_cast<double>(sum), static_cast<double>(dot)});
  OnEveryDevice([&](Device& device) {
    const Tensor a = device.Input(x), b = device.Input(y);
    T got[] = {math::VecSum(device.context(), a.values<T>()),
               math::VecDot(device.context(), a.values<T>(), b.values<T>())};
    device.Expect(Tensor::Borrow(got, {2}), want, {.relative = 4});
  });
}

TEST(CpuVec, SumsMatchReferenceAtEveryLength) {
  Random random;
  for (const DataType dtype : kFloatTypes) {
    for (const int64_t size : {0, 1, 15, 64, 129, 2049, 5003}) {
      const Array x = random.Values(dtype, {size}, 0, 1);
      const Array y = random.Values(dtype, {size}, 0, 1);
      VisitFloat(dtype, [&]<typename T>() { ExpectSums<T>(x, y); });
    }
  }
}

TEST(CpuVec, LongSumsKeepTheirAccuracy) {
  // Equal terms round the same way each time: a running sum of these is off by 4%.
  const std::vector<float> tenths(1 << 22, 0.1F);
  const double sum = 0x1p22 * tenths[0];
  const double bound = 8 * Epsilon(DataType::kFloat32);
  OnEveryDevice([&](Device& device) {
    EXPECT_NEAR(math::VecSum<float>(device.context(), tenths) / sum, 1, bound);
    EXPECT_NEAR(math::VecDot<float>(device.context(), tenths, tenths) / (sum * tenths[0]), 1,
                bound);
  });
}

TEST(CpuVec, RejectsBadArguments) {
  const CpuContext cpu(1);
  std::vector<float> values(8);
  const std::span<float> all(values);
  ExpectError({"VecAdd", "one size, got 3 and 8"},
              [&] { math::VecAdd(cpu, all, all.first(3), all); });
  ExpectError({"VecDot", "one size"}, [&] { math::VecDot<float>(cpu, all, all.first(3)); });
  ExpectError({"VecExp", "must not overlap"},
              [&] { math::VecExp(cpu, all.first(5), all.last(5)); });
}

}  // namespace
}  // namespace scull::test
