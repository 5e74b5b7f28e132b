#include "paddle/fluid/operators/math/sequence_scale.h"

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Functor = math::SequenceScaleFunctor<Context>;

Array Reference(const Array& x, const Array& scales) {
  Array out = x;
  const int64_t width = x.shape.Product(1, x.shape.rank());
  for (int64_t s = 0; s < scales.size(); ++s) {
    int64_t begin = s;
    int64_t end = s + 1;
    for (int level = 0; level < x.lod.levels(); ++level) {
      begin = x.lod[level][begin];
      end = x.lod[level][end];
    }
    for (int64_t i = begin * width; i < end * width; ++i) out[i] *= scales[s];
  }
  return out;
}

TEST(SequenceScale, MatchesReferenceAlsoInPlace) {
  struct Case {
    Shape shape;
    Lod lod;
    int64_t gap = 0;
  };
  const Case cases[] = {
      {{23, 8}, LodOfLengths({0, 1, 19, 0, 0, 3, 0})},
      {{9, 19}, LodOfLengths({4, 5}), 3},
      {{7, 2, 3}, {{0, 2, 2, 3}, {0, 1, 4, 7}}},
      {{5}, LodOfLengths({2, 3})},
      {{0, 4}, LodOfLengths({0, 0})},
  };
  Random random;
  for (const Case& c : cases) {
    for (const DataType dtype : kFloatAndHalfTypes) {
      Array x = random.Values(dtype, c.shape);
      x.lod = c.lod;
      const Array scales = random.Values(dtype, {std::ssize(c.lod[0]) - 1});
      const Array want = Reference(x, scales);
      OnEveryDevice([&](Device& device) {
        Tensor in = device.Input(x, c.gap);
        Tensor out = device.Output(want);
        for (Tensor* to : {&out, &in}) {
          Functor()(device.context(), in, device.Input(scales), to);
          device.Expect(*to, want, {.relative = 0.5});
        }
      });
    }
  }
}

TEST(SequenceScale, IsItsOwnGradient) {
  Random random;
  Array x = random.Ragged(DataType::kFloat64, {2, 0, 3}, 3);
  const Array dout = random.Ragged(DataType::kFloat64, {2, 0, 3}, 3);
  const Array scales = random.Values(DataType::kFloat64, {3});
  Array want = NumericGradient(x, [&] { return Dot(Reference(x, scales), dout); });
  want.lod = x.lod;
  OnEveryDevice([&](Device& device) {
    Tensor dx = device.Output(want);
    Functor()(device.context(), device.Input(dout), device.Input(scales), &dx);
    device.Expect(dx, want, kGradientBound);
  });
}

TEST(SequenceScale, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Tensor plain = device.Input({DataType::kFloat32, {3}});
    Tensor out;
    device.ExpectError({"x must have sequence offsets"},
                       [&] { Functor()(device.context(), plain, plain, &out); });
    device.ExpectError({"scales must have 2 elements"}, [&] {
      Functor()(device.context(), plain.WithLod(LodOfLengths({1, 2})), plain, &out);
    });
  });
}

}  // namespace
}  // namespace scull::test
