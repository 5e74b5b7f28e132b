#include "paddle/fluid/operators/math/sequence_conv.h"

#include "tests/harness/device.h"
#include "tests/operators/math/context_reference.h"

namespace scull::test {
namespace {

using Functor = math::SequenceConvFunctor<Context>;
using GradFunctor = math::SequenceConvGradFunctor<Context>;

Array Reference(const math::ContextWindow& window, const Array& x, const Array& filter,
                const Array* padding) {
  const Array columns = ReferenceColumns(window, x, padding);
  Array out(x.dtype, {x.shape[0], filter.shape[1]}, x.lod);
  for (int64_t row = 0; row < x.shape[0]; ++row) {
    for (int64_t j = 0; j < filter.shape[1]; ++j) {
      for (int64_t k = 0; k < filter.shape[0]; ++k) out(row, j) += columns(row, k) * filter(k, j);
    }
  }
  return out;
}

TEST(SequenceConv, MatchesReference) {
  struct Case {
    std::vector<int64_t> lengths;
    int64_t width;
    int64_t outputs;
    math::ContextWindow window;
    bool padded;
    int64_t gap = 0;
    DataType dtype = DataType::kFloat32;
  };
  const Case cases[] = {
      {{0, 1, 11, 0, 2, 0}, 5, 19, {-1, 3}, false},
      {{3, 1, 9}, 4, 3, {-4, 2}, true, 3, DataType::kFloat64},
      {{300, 0, 2, 95}, 2, 2, {1, 2}, true},
      {{0, 0}, 2, 3, {-1, 3}, true},
      {{2, 1}, 0, 3, {-1, 3}, false},
  };
  Random random;
  for (const Case& c : cases) {
    const Array x = random.Ragged(c.dtype, c.lengths, c.width);
    const Array filter = random.Values(c.dtype, {c.window.length * c.width, c.outputs});
    const Array padding = random.Values(c.dtype, {c.window.padding_rows(), c.width});
    const Array want = Reference(c.window, x, filter, c.padded ? &padding : nullptr);
    OnEveryDevice([&](Device& device) {
      const Tensor rows = device.Input(padding);
      const auto expect = [&](const auto& weights) {
        Tensor out = device.Output(want, c.gap);
        Functor{c.window}(device.context(), device.Input(x, c.gap), weights,
                          c.padded ? &rows : nullptr, &out);
        device.Expect(out, want, {.relative = 2, .absolute = 4});
      };
      expect(device.Input(filter));
      expect(math::SequenceConvFilter(device.context(), device.Input(filter)));
    });
  }
}

TEST(SequenceConv, GradientMatchesCentralDifferences) {
  Random random;
  for (const math::ContextWindow& window : kContextWindows) {
    const DataType dtype = kFloatTypes[window.length % 2];
    Array x = random.Ragged(
        dtype,
        window.length == 1 ? std::vector<int64_t>{0, 0} : std::vector<int64_t>{0, 1, 6, 0, 2}, 3);
    Array filter = random.Values(dtype, {window.length * 3, 2});
    Array padding = random.Values(dtype, {window.padding_rows(), 3});
    const Array dout = random.Values(dtype, {x.shape[0], 2});
    const auto loss = [&] { return Dot(Reference(window, x, filter, &padding), dout); };
    Array want_dx = NumericGradient(x, loss);
    want_dx.lod = x.lod;
    const Array want_dfilter = NumericGradient(filter, loss);
    const Array want_dpadding = NumericGradient(padding, loss);
    OnEveryDevice([&](Device& device) {
      const Tensor rows = device.Input(padding);
      Tensor dx = device.Output(want_dx);
      Tensor dfilter = device.Output(want_dfilter);
      Tensor dpadding = device.Output(want_dpadding);
      GradFunctor{window}(device.context(), device.Input(x), device.Input(filter), &rows,
                          device.Input(dout), {&dx, &dfilter, &dpadding});
      device.Expect(dx, want_dx, kGradientBound);
      device.Expect(dfilter, want_dfilter, kGradientBound);
      device.Expect(dpadding, want_dpadding, kGradientBound);
    });
  }
}

TEST(SequenceConv, RejectsAFilterOfAnotherDepth) {
  OnEveryDevice([&](Device& device) {
    const Tensor x = device.Input({DataType::kFloat32, {3, 2}, LodOfLengths({3})});
    Tensor out;
    device.ExpectError({"filter of 4 rows", "float32[3, 2]"},
                       [&] { Functor({.length = 2})(device.context(), x, x, nullptr, &out); });
  });
}

}  // namespace
}  // namespace scull::test
