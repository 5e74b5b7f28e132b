#include "paddle/fluid/operators/math/strided_copy.h"

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using math::StridedView;
using Functor = math::StridedCopyFunctor<Context>;
using GradFunctor = math::StridedCopyGradFunctor<Context>;

Array Reference(const Array& x, const StridedView& view) {
  Array y(x.dtype, view.shape);
  for (int64_t index = 0; index < y.size(); ++index) {
    int64_t source = view.offset;
    for (int axis = 0; axis < view.shape.rank(); ++axis) {
      source += index / view.shape.Product(axis + 1, view.shape.rank()) % view.shape[axis] *
                view.strides[axis];
    }
    y[index] = x[source];
  }
  return y;
}

// Of a [4, 5, 8] tensor.
const StridedView kSelections[] = {
    {{4, 5, 8}, {40, 8, 1}},         // all of it
    {{2, 3, 4}, {40, 8, 1}, 52},     // a block
    {{3, 4}, {41, 1}},               // cells that are aligned, with strides that are not
    {{4, 3, 4}, {40, 16, 2}, 1},     // steps
    {{4, 5, 8}, {-40, 8, -1}, 127},  // reversed
    {{1, 3, 1}, {INT64_MIN, 8, 0}, 7},
    {{}, {}, 159},
    {{3, 0}, {1000, 1}, -5},
};

const StridedView kRepetitions[] = {
    {{3, 700}, {1, 0}}, {{2, 37, 3}, {8, 0, 1}}, {{3, 160}, {0, 1}}, {{2, 4, 2}, {0, 8, 0}}};

TEST(StridedCopy, MatchesReference) {
  for (const DataType dtype : {DataType::kInt8, DataType::kFloat32, DataType::kInt64}) {
    const Array x = Random().Values(dtype, {4, 5, 8}, -120, 120);
    OnEveryDevice([&](Device& device) {
      const auto expect = [&](const StridedView& view) {
        SCOPED_TRACE(fmt::format("{}{} by {}", dtype, view.shape, view.strides));
        const Array want = Reference(x, view);
        Tensor y = device.Output(want);
        Functor{view}(device.context(), device.Input(x), &y);
        device.Expect(y, want);
      };
      for (const StridedView& view : kSelections) expect(view);
      for (const StridedView& view : kRepetitions) expect(view);
    });
  }
}

TEST(StridedCopy, GradientMatchesCentralDifferences) {
  Random random;
  Array x = random.Values(DataType::kFloat64, {4, 5, 8});
  for (const StridedView& view : kSelections) {
    const Array dy = random.Values(x.dtype, view.shape);
    const Array want = NumericGradient(x, [&] { return Dot(Reference(x, view), dy); });
    OnEveryDevice([&](Device& device) {
      Tensor dx = device.Output(want);
      GradFunctor{view}(device.context(), device.Input(x), device.Input(dy), &dx);
      device.Expect(dx, want, kGradientBound);
    });
  }
}

TEST(StridedCopy, RejectsBadViews) {
  OnEveryDevice([&](Device& device) {
    const Tensor x = device.Input({DataType::kFloat32, {2, 3}});
    Tensor y;
    const auto run = [&](const StridedView& view) { Functor{view}(device.context(), x, &y); };
    device.ExpectError({"leaves float32[2, 3]"}, [&] { run({{2, 3}, {3, 1}, 1}); });
    device.ExpectError({"leaves"}, [&] { run({{2}, {-1}}); });
    device.ExpectError({"leaves"}, [&] { run({{5}, {int64_t{1} << 62}}); });
    device.ExpectError({"a stride for each axis"}, [&] { run({{2, 3}, {1}}); });
    device.ExpectError({"twice"}, [&] {
      GradFunctor({{2, 3}, {2, 1}})(device.context(), x, x, &y);
    });
  });
}

}  // namespace
}  // namespace scull::test
