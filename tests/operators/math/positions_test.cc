#include "paddle/fluid/operators/math/positions.h"

#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Range = math::RangeFunctor<Context>;
using Cumsum = math::CumsumFunctor<Context>;
using Triangle = math::TriangleFunctor<Context>;
using Values = std::vector<double>;

constexpr DataType kIntegerTypes[] = {DataType::kInt32, DataType::kInt64};

template <typename Number>
void ExpectRange(DataType dtype, Number start, Number end, Number step, const Values& values) {
  const Array want(dtype, {std::ssize(values)}, values);
  OnEveryDevice([&](Device& device) {
    Tensor out = device.Output(want);
    Range{dtype}(device.context(), start, end, step, &out);
    device.Expect(out, want);
  });
}

TEST(Positions, RangeStopsShortOfItsEnd) {
  for (const DataType dtype : kFloatTypes) {
    ExpectRange<double>(dtype, -0.5, 1, 0.5, {-0.5, 0, 0.5});
    ExpectRange<double>(dtype, 1, 0, 0.5, {});
  }
  for (const DataType dtype : kIntegerTypes) {
    ExpectRange<int64_t>(dtype, 4, -3, -3, {4, 1, -2});
    ExpectRange<int64_t>(dtype, 2, 2, 1, {});
  }
  // The distance is more than an int64 holds.
  ExpectRange<int64_t>(DataType::kInt64, INT64_MIN, INT64_MAX, int64_t{1} << 62,
                       {-0x1p63, -0x1p62, 0, 0x1p62});
}

TEST(Positions, CumsumRunsEitherWayAlongAnyAxis) {
  const std::pair<math::CumsumOptions, Values> cases[] = {
      {{.axis = 0}, {1, 2, 3, 5, 7, 9}},
      {{.axis = 1}, {1, 3, 6, 4, 9, 15}},
      {{.axis = 1, .exclusive = true}, {0, 1, 3, 0, 4, 9}},
      {{.axis = 1, .exclusive = true, .reverse = true}, {5, 3, 0, 11, 6, 0}}};
  for (const DataType dtype :
       {DataType::kFloat32, DataType::kFloat64, DataType::kInt32, DataType::kInt64}) {
    const Array x(dtype, {2, 3}, {1, 2, 3, 4, 5, 6}, LodOfLengths({2}));
    for (const auto& c : cases) {
      OnEveryDevice([&](Device& device) {
        Tensor y = device.Output(x);
        Cumsum{c.first}(device.context(), device.Input(x), &y);
        device.Expect(y, {dtype, x.shape, c.second, x.lod});
      });
    }
  }
}

TEST(Positions, TriangleClearsOneSideOfEachMatrix) {
  const std::pair<math::TriangleOptions, Values> cases[] = {
      {{}, {1, 0, 0, 1, 1, 0}},
      {{.diagonal = -1}, {0, 0, 0, 1, 0, 0}},
      {{.diagonal = 1, .lower = false}, {0, 1, 1, 0, 0, 1}}};
  for (const DataType dtype :
       {DataType::kInt8, DataType::kInt16, DataType::kFloat32, DataType::kInt64}) {
    const Array x = Random().Values(dtype, {2, 2, 3}, 1, 100);
    for (const auto& c : cases) {
      Array want = x;
      for (int64_t i = 0; i < x.size(); ++i) want[i] *= c.second[i % 6];
      OnEveryDevice([&](Device& device) {
        Tensor y = device.Output(want);
        Triangle{c.first}(device.context(), device.Input(x), &y);
        device.Expect(y, want);
      });
    }
  }
}

TEST(Positions, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Context& context = device.context();
    const Tensor x = device.Input({DataType::kFloat32, {3}});
    Tensor out;
    for (const double step : {0.0, 1e-300, std::nan("")}) {
      device.ExpectError({"range: cannot count"},
                         [&] { Range{x.dtype()}(context, 0.0, 1.0, step, &out); });
    }
    device.ExpectError({"cumsum: x must have the axis"},
                       [&] { Cumsum({.axis = 1})(context, x, &out); });
    device.ExpectError({"triangle: x must have at least two"},
                       [&] { Triangle()(context, x, &out); });
  });
}

}  // namespace
}  // namespace scull::test
