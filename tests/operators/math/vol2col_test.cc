#include "paddle/fluid/operators/math/vol2col.h"

#include "tests/operators/math/convolution_reference.h"

namespace scull::test {
namespace {

using math::Vol2ColOptions;

// Col2Vol is checked as the exact transpose of Vol2Col, on integers.
void Check(const Shape& planar, const Vol2ColOptions& options, DataType dtype) {
  SCOPED_TRACE(ToString(planar));
  const Images images = {planar, options.layout};
  const SlidingWindows windows = {images.sides(), Shape(options.kernel), options.axes};
  const int64_t taps = windows.kernel.numel();
  Random random;
  const Array volumes = random.Values(dtype, images.shape());
  Array columns(dtype, {planar[0], planar[1] * taps, windows.Counts().numel()});
  const Array terms(dtype, columns.shape,
                    random.Values(DataType::kInt32, columns.shape, -4, 5).values);
  Array sums(dtype, volumes.shape);
  windows.ForEach([&](int64_t window, int64_t tap, int64_t pixel) {
    for (int64_t plane = 0; plane < planar[0] * planar[1]; ++plane) {
      const int64_t index = images.Index(plane / planar[1], plane % planar[1], pixel);
      columns(plane * taps + tap, window) = volumes[index];
      sums[index] += terms(plane * taps + tap, window);
    }
  });

  OnEveryDevice([&](Device& device) {
    Tensor got_columns = device.Output(columns);
    math::Vol2ColFunctor<Context>{options}(device.context(), device.Input(volumes), &got_columns);
    device.Expect(got_columns, columns);
    Tensor got_sums = device.Output(sums);
    math::Col2VolFunctor<Context>{options}(device.context(), device.Input(terms), sums.shape,
                                           &got_sums);
    device.Expect(got_sums, sums);
  });
}

TEST(Vol2Col, MatchesReference) {
  struct Case {
    Shape volumes;  // as for kNchw
    Vol2ColOptions options;
  };
  const Case cases[] = {
      {{2, 3, 3, 4, 5}, {{3, 3, 3}, {{{1, 1, 1, 1}, {1, 1, 1, 1}, {1, 1, 1, 1}}}}},
      {{1, 2, 5, 6, 37}, {{2, 2, 3}, {{{2, 2, 1, 0}, {3, 1, 0, 2}, {2, 1, 1, -2}}}}},
      {{1, 1, 1, 1, 1}, {{3, 1, 2}, {{{1, 2, 2, 2}, {1, 1, 3, 0}, {1, 1, 0, 1}}}}},
      {{1, 1, 3, 23, 31}, {{1, 2, 1}, {{{}, {1, 1, 1, 0}, {1, 1, 0, 1}}}}},
      {{1, 2, 0, 2, 2}, {{1, 1, 1}, {{{1, 1, 1, 0}}}}},
      {{0, 2, 2, 2, 2}, {{2, 2, 2}}},
  };
  for (Case c : cases) {
    for (const auto layout : kImageLayouts) {
      c.options.layout = layout;
      Check(c.volumes, c.options, DataType::kFloat32);
    }
  }
}

TEST(Vol2Col, TakesEveryType) {
  for (const DataType dtype : kFloatAndHalfTypes) Check({1, 2, 3, 3, 4}, {{2, 2, 2}}, dtype);
}

TEST(Vol2Col, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Tensor volumes = device.Input({DataType::kFloat32, {1, 1, 2, 2, 2}});
    Tensor out;
    device.ExpectError({"vol2col", "must fit"}, [&] {
      math::Vol2ColFunctor<Context>({.kernel = {3, 1, 1}})(device.context(), volumes, &out);
    });
    const math::Col2VolFunctor<Context> col2vol({.kernel = {2, 1, 1}});
    device.ExpectError({"col2vol", "rank 5"}, [&] {
      col2vol(device.context(), volumes, {1, 2}, &out);
    });
    device.ExpectError({"col2vol", "[1, 2, 4]"},
                       [&] { col2vol(device.context(), volumes, volumes.shape(), &out); });
  });
}

}  // namespace
}  // namespace scull::test
