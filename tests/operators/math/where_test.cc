#include "paddle/fluid/operators/math/where.h"

#include <cmath>

#include "tests/operators/math/pointwise_reference.h"

namespace scull::test {
namespace {

using Where = math::WhereFunctor<Context>;

struct Case {
  Shape condition;
  Shape x;
  Shape y;
  Shape out;
};

const Case kCases[] = {
    {{}, {}, {}, {}},
    {{3, 37}, {3, 37}, {3, 37}, {3, 37}},
    {{4, 1}, {4, 18}, {}, {4, 18}},
    {{2, 1, 17}, {3, 1}, {17}, {2, 3, 17}},
    {{0, 1}, {3}, {1}, {0, 3}},
};

Array Reference(const Array& condition, const Array& x, const Array& y, const Shape& shape) {
  Array out(x.dtype, shape);
  for (int64_t i = 0; i < out.size(); ++i) {
    const Array& chosen = condition[Source(condition.shape, shape, i)] != 0 ? x : y;
    out[i] = chosen[Source(chosen.shape, shape, i)];
  }
  return out;
}

TEST(Where, ChoosesElementsOfEverySize) {
  Random random;
  for (const DataType dtype :
       {DataType::kInt8, DataType::kInt16, DataType::kFloat32, DataType::kInt64}) {
    for (const Case& c : kCases) {
      const Array condition = RandomBools(random, c.condition);
      const Array x = random.Values(dtype, c.x, -100, 100);
      Array y = random.Values(dtype, c.y, -100, 100);
      if (IsFloat(dtype)) y[0] = NAN;
      const Array want = Reference(condition, x, y, c.out);
      const int64_t gap = c.out.rank() > 2 ? 3 : 0;
      OnEveryDevice([&](Device& device) {
        Tensor out = device.Output(want, gap);
        Where()(device.context(), device.Input(condition, gap), device.Input(x, gap),
                device.Input(y), &out);
        device.Expect(out, want);
      });
    }
  }
}

TEST(Where, TakesAnyByteButZeroAsTrue) {
  Random random;
  const Array bytes = random.Values(DataType::kInt8, {70}, -2, 4);
  const Array x = random.Values(DataType::kFloat32, bytes.shape);
  const Array y = random.Values(x.dtype, x.shape);
  OnEveryDevice([&](Device& device) {
    Tensor memory = device.Input(bytes);
    const Tensor condition =
        Tensor::Borrow(memory.raw_data(), DataType::kBool, x.shape, memory.place());
    Tensor out = device.Output(x);
    Where()(device.context(), condition, device.Input(x), device.Input(y), &out);
    device.Expect(out, Reference(bytes, x, y, x.shape));
  });
}

TEST(Where, GradientMatchesCentralDifferences) {
  Random random;
  for (const Case& c : kCases) {
    const Array condition = RandomBools(random, c.condition);
    Array x = random.Values(DataType::kFloat32, c.x);
    Array y = random.Values(x.dtype, c.y);
    const Array dout = random.Values(x.dtype, c.out);
    const auto loss = [&] { return Dot(Reference(condition, x, y, c.out), dout); };
    const Array want_dx = NumericGradient(x, loss);
    const Array want_dy = NumericGradient(y, loss);
    OnEveryDevice([&](Device& device) {
      Tensor dx = device.Output(x);
      Tensor dy = device.Output(y);
      math::WhereGradFunctor<Context>()(device.context(), device.Input(condition), device.Input(x),
                                        device.Input(y), device.Input(dout), &dx, &dy);
      device.Expect(dx, want_dx, kGradientBound);
      device.Expect(dy, want_dy, kGradientBound);
    });
  }
}

TEST(Where, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Tensor x = device.Input({DataType::kFloat32, {2, 3}});
    const Tensor condition = device.Input({DataType::kBool, {2}});
    Tensor out;
    device.ExpectError({"condition must be bool"},
                       [&] { Where()(device.context(), x, x, x, &out); });
    device.ExpectError({"must broadcast", "[2] and [2, 3]"},
                       [&] { Where()(device.context(), condition, x, x, &out); });
  });
}

}  // namespace
}  // namespace scull::test
