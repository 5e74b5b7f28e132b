#include "paddle/fluid/operators/math/interpolation.h"

#include <algorithm>
#include <cmath>

#include "tests/harness/device.h"
#include "tests/harness/image_layouts.h"

namespace scull::test {
namespace {

using math::Interpolation;
using math::PixelAlignment;
using math::ResizedSide;
using Interpolate = math::InterpolateFunctor<Context>;

struct Case {
  Shape shape;  // channels first
  ResizedSide height;
  ResizedSide width;
  PixelAlignment alignment = PixelAlignment::kOrigin;
  Interpolation method = Interpolation::kNearest;
};

// How much pixel i of `in` counts in output o.
double Weight(const Case& c, int64_t in, ResizedSide side, int64_t o, int64_t i) {
  const bool corners = c.alignment == PixelAlignment::kCorners;
  const int64_t ends = corners ? 1 : 0;
  float step = static_cast<float>(in - ends) / static_cast<float>(side.size - ends);
  if (side.scale > 0 && !corners) step = 1 / side.scale;
  if (side.size == 1) step = 0;
  const double shift = c.alignment == PixelAlignment::kCenters ? 0.5 : 0;
  double position = static_cast<float>((static_cast<double>(o) + shift) * step - shift);
  if (c.method == Interpolation::kNearest) position = std::floor(position + (corners ? 0.5 : 0));
  position = std::clamp(position, 0.0, static_cast<double>(in - 1));
  return std::max(1 - std::abs(position - static_cast<double>(i)), 0.0);
}

Array Reference(const Case& c, const Array& x) {
  Array out(x.dtype, {c.shape[0], c.shape[1], c.height.size, c.width.size});
  for (int64_t row = 0; row < out.shape.Product(0, 3); ++row) {
    for (int64_t h = 0; h < c.shape[2]; ++h) {
      const double row_weight = Weight(c, c.shape[2], c.height, row % c.height.size, h);
      for (int64_t o = 0; row_weight > 0 && o < c.width.size; ++o) {
        for (int64_t w = 0; w < c.shape[3]; ++w) {
          const double weight = row_weight * Weight(c, c.shape[3], c.width, o, w);
          if (weight > 0) out(row, o) += weight * x(row / c.height.size * c.shape[2] + h, w);
        }
      }
    }
  }
  return out;
}

const Case kCases[] = {
    {{1, 8, 2, 3}, {4, 2}, {6, 2}},
    {{2, 1, 3, 5}, {7}, {19}, PixelAlignment::kCenters},
    {{1, 19, 3, 2}, {4}, {3}, PixelAlignment::kCorners},
    {{1, 5, 5, 3}, {8, 1.7F}, {5, 1.7F}},
    {{1, 1, 2, 19}, {3}, {41}, PixelAlignment::kCenters},
    {{1, 1, 1, 40}, {1}, {17}},
    {{1, 2, 9, 7}, {4}, {1}, PixelAlignment::kCenters},
    {{1, 3, 1, 1}, {2}, {3}, PixelAlignment::kCorners},
    {{0, 3, 2, 2}, {3}, {3}},
    {{1, 2, 2, 2}, {3}, {0}},
};
constexpr Interpolation kMethods[] = {Interpolation::kNearest, Interpolation::kBilinear};

void ExpectForward(Case c, const Array& x) {
  for (const Interpolation method : kMethods) {
    c.method = method;
    const Array want = Reference(c, x);
    OnEveryDevice([&](Device& device) {
      for (const Arrangement& as : kArrangements) {
        Tensor out = device.Output(as(want), as.gap);
        Interpolate({method, c.alignment, as.layout})(device.context(), device.Input(as(x), as.gap),
                                                      c.height, c.width, &out);
        device.Expect(out, as(want), {.absolute = method == Interpolation::kNearest ? 0.0 : 2.0});
      }
    });
  }
}

TEST(Interpolation, MatchesReference) {
  for (const Case& c : kCases) ExpectForward(c, Random().Values(DataType::kFloat32, c.shape));
}

TEST(Interpolation, TakesEveryType) {
  for (const DataType dtype : kFloatAndHalfTypes) {
    ExpectForward(kCases[0], Random().Values(dtype, kCases[0].shape));
  }
}

TEST(Interpolation, IgnoresPixelsOfNoWeight) {
  Array x = Random().Values(DataType::kFloat32, kCases[0].shape);
  x[1] = INFINITY;
  x[11] = NAN;
  ExpectForward(kCases[0], x);
}

TEST(Interpolation, GradientMatchesDifferences) {
  for (Case c : kCases) {
    for (const Interpolation method : kMethods) {
      c.method = method;
      Random random;
      Array x = random.Values(DataType::kFloat64, c.shape);
      const Array dout = random.Values(x.dtype, Reference(c, x).shape);
      const Array want = NumericGradient(x, [&] { return Dot(Reference(c, x), dout); });
      OnEveryDevice([&](Device& device) {
        for (const Arrangement& as : kArrangements) {
          Tensor dx = device.Output(as(want), as.gap);
          math::InterpolateGradFunctor<Context>({method, c.alignment, as.layout})(
              device.context(), device.Input(as(dout), as.gap), dx.shape(), c.height, c.width, &dx);
          device.Expect(dx, as(want), kGradientBound);
        }
      });
    }
  }
}

TEST(Interpolation, GradientOfAnEmptyResultIsZeroHoweverLongItsOtherSide) {
  const Array zeros(DataType::kFloat32, {1, 64, 2, 2});
  OnEveryDevice([&](Device& device) {
    for (const Shape& sides : {Shape{INT32_MAX, 0}, Shape{0, INT32_MAX}}) {
      const Tensor dout(device.context(), zeros.dtype, Shape{1, 64}.Append(sides));
      Tensor dx = device.Output(zeros);
      math::InterpolateGradFunctor<Context>()(device.context(), dout, zeros.shape, {sides[0]},
                                              {sides[1]}, &dx);
      device.Expect(dx, zeros);
    }
  });
}

TEST(Interpolation, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    Tensor out;
    const auto expect = [&](const std::string& words, const Shape& shape, int64_t side) {
      const Tensor x = device.Input({DataType::kFloat32, shape});
      device.ExpectError({words},
                         [&] { Interpolate()(device.context(), x, {side}, {side}, &out); });
    };
    expect("rank 4", {2, 2}, 2);
    expect("a side of 0", {1, 1, 0, 2}, 2);
    expect("a plane must have", {1, 1, 2, 2}, -1);
  });
}

}  // namespace
}  // namespace scull::test
