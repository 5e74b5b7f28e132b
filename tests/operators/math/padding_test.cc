#include "paddle/fluid/operators/math/padding.h"

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using math::PadMode;
using math::PadOptions;
using Pad = math::PadFunctor<Context>;

Array Reference(const PadOptions& options, const Array& x) {
  Shape shape = x.shape;
  const int rank = shape.rank();
  for (int axis = 0; axis < rank; ++axis) shape[axis] += options.before[axis] + options.after[axis];
  Array out(x.dtype, shape);
  for (int64_t o = 0; o < out.size(); ++o) {
    int64_t source = 0;
    bool inside = true;
    for (int axis = 0; axis < rank; ++axis) {
      const int64_t size = x.shape[axis];
      int64_t i = o / shape.Product(axis + 1, rank) % shape[axis] - options.before[axis];
      if (options.mode == PadMode::kReflect) i = size - 1 - std::abs(size - 1 - std::abs(i));
      if (options.mode == PadMode::kEdge) i = std::clamp<int64_t>(i, 0, size - 1);
      if (options.mode == PadMode::kCircular) i = (i + 100 * size) % size;
      inside = inside && i >= 0 && i < size;
      source = source * size + i;
    }
    out[o] = inside ? x[source] : options.value;
  }
  return out;
}

struct Case {
  Shape shape;
  PadOptions options;
};

const Case kCases[] = {
    {{2, 2, 3, 4}, {{0, 0, 1, 0}, {0, 0, 2, 3}, PadMode::kConstant, -3}},
    {{2, 3, 2, 4}, {{1, -1, 2, 0}, {0, 1, 0, 0}, PadMode::kConstant, 2}},
    {{2, 0}, {{0, 300}, {0, 1}, PadMode::kConstant, 1}},
    {{2, 3, 4, 2}, {{0, 2, 3, 0}, {0, 1, 3, 0}, PadMode::kReflect}},
    {{3, 5}, {{-1, 4}, {2, -2}, PadMode::kReflect}},
    {{1, 2, 1, 3}, {{0, 1, 2, -1}, {0, 0, 1, 3}, PadMode::kEdge}},
    {{2, 2, 3}, {{1, 0, 7}, {0, 0, 4}, PadMode::kCircular}},
    {{2, 3}, {{0, 0}, {0, 0}, PadMode::kEdge}},
    {{0, 3}, {{0, 1}, {0, 1}, PadMode::kReflect}},
};

TEST(Padding, MatchesReference) {
  for (const Case& c : kCases) {
    for (const DataType dtype : {DataType::kFloat32, DataType::kInt64, DataType::kInt8}) {
      const Array x = Random().Values(dtype, c.shape, -100, 100);
      const Array want = Reference(c.options, x);
      OnEveryDevice([&](Device& device) {
        Tensor out = device.Output(want);
        Pad{c.options}(device.context(), device.Input(x), &out);
        device.Expect(out, want);
      });
    }
  }
}

TEST(Padding, GradientMatchesDifferences) {
  for (const Case& c : kCases) {
    Random random;
    Array x = random.Values(DataType::kFloat64, c.shape);
    const Array dout = random.Values(x.dtype, Reference(c.options, x).shape);
    const Array want = NumericGradient(x, [&] { return Dot(Reference(c.options, x), dout); });
    OnEveryDevice([&](Device& device) {
      Tensor dx = device.Output(want);
      math::PadGradFunctor<Context>{c.options}(device.context(), device.Input(dout), &dx);
      device.Expect(dx, want, kGradientBound);
    });
  }
}

TEST(Padding, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    Tensor out;
    const auto expect = [&](const std::string& words, int64_t size, const PadOptions& options) {
      const Tensor x = device.Input({DataType::kFloat32, {size}});
      device.ExpectError({words}, [&] { Pad{options}(device.context(), x, &out); });
    };
    expect("paddings for 1 axes", 3, {{0, 0}, {0, 0}});
    expect("too short", 3, {{3}, {0}, PadMode::kReflect});
    expect("too short", 0, {{0}, {1}, PadMode::kCircular});
    expect("too short", 3, {{-2}, {-2}});
    expect("too large", 3, {{int64_t{1} << 62}, {0}});
  });
}

}  // namespace
}  // namespace scull::test
