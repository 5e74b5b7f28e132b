#include "paddle/fluid/operators/math/context_project.h"

#include "tests/harness/device.h"
#include "tests/operators/math/context_reference.h"

namespace scull::test {
namespace {

using Functor = math::ContextProjectFunctor<Context>;
using GradFunctor = math::ContextProjectGradFunctor<Context>;

struct Case {
  std::vector<int64_t> lengths;
  int64_t width;
  int64_t gap = 0;
};

const Case kCases[] = {
    {{0, 1, 11, 0, 0, 2, 0}, 8}, {{3, 1, 5}, 3, 2}, {{0, 0}, 2}, {{}, 2}, {{2}, 0}};

TEST(ContextProject, MatchesReference) {
  Random random;
  size_t turn = 0;
  for (const Case& c : kCases) {
    for (const math::ContextWindow& window : kContextWindows) {
      const DataType dtype = kFloatAndHalfTypes[turn++ % std::size(kFloatAndHalfTypes)];
      const Array x = random.Ragged(dtype, c.lengths, c.width);
      const Array padding = random.Values(dtype, {window.padding_rows(), c.width});
      OnEveryDevice([&](Device& device) {
        const Tensor rows = device.Input(padding, c.gap);
        for (const bool padded : {false, true}) {
          const Array want = ReferenceColumns(window, x, padded ? &padding : nullptr);
          Tensor columns = device.Output(want, c.gap);
          Functor{window}(device.context(), device.Input(x, c.gap), padded ? &rows : nullptr,
                          &columns);
          device.Expect(columns, want);
        }
      });
    }
  }
}

TEST(ContextProject, GradientMatchesCentralDifferences) {
  Random random;
  size_t turn = 0;
  for (const Case& c : kCases) {
    for (const math::ContextWindow& window : kContextWindows) {
      const DataType dtype = kFloatAndHalfTypes[turn++ % std::size(kFloatAndHalfTypes)];
      Array x = random.Ragged(dtype, c.lengths, c.width);
      Array padding = random.Values(dtype, {window.padding_rows(), c.width});
      const Array dcolumns = random.Values(dtype, {x.shape[0], window.length * c.width});
      const auto loss = [&] { return Dot(ReferenceColumns(window, x, &padding), dcolumns); };
      Array want_dx = NumericGradient(x, loss);
      want_dx.lod = x.lod;
      const Array want_dpadding = NumericGradient(padding, loss);
      OnEveryDevice([&](Device& device) {
        Tensor dx = device.Output(want_dx, c.gap);
        Tensor dpadding = device.Output(want_dpadding);
        GradFunctor{window}(device.context(), device.Input(x), device.Input(dcolumns, c.gap), &dx,
                            &dpadding);
        const Bound bound = {.relative = 2, .absolute = 4, .floor = kGradientBound.floor};
        device.Expect(dx, want_dx, bound);
        device.Expect(dpadding, want_dpadding, bound);
      });
    }
  }
}

TEST(ContextProject, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Context& context = device.context();
    const Tensor plain = device.Input({DataType::kFloat32, {3, 2}});
    const Tensor x = plain.WithLod(LodOfLengths({1, 2}));
    const Functor project({.start = -1, .length = 3});
    Tensor out;
    device.ExpectError({"x must have sequence offsets"},
                       [&] { project(context, plain, nullptr, &out); });
    device.ExpectError({"padding must have shape [2, 2]"},
                       [&] { project(context, x, &plain, &out); });
    device.ExpectError({"length must be 1 or more"},
                       [&] { Functor({.length = 0})(context, x, nullptr, &out); });
    device.ExpectError({"dcolumns must have shape [3, 4]"},
                       [&] { GradFunctor({.length = 2})(context, x, plain, &out, nullptr); });
  });
}

}  // namespace
}  // namespace scull::test
