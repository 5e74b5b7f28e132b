#include "paddle/fluid/operators/math/pooling.h"

#include <cfloat>
#include <cmath>

#include "tests/harness/device.h"
#include "tests/harness/image_layouts.h"

namespace scull::test {
namespace {

using math::ImageLayout;
using math::PoolOptions;
using math::PoolWindows;
using math::WindowReduction;
using Pool = math::PoolFunctor<Context>;
using PoolGrad = math::PoolGradFunctor<Context>;

struct Case {
  Shape shape;  // channels first
  Shape out_sides;
  PoolOptions options;
};

// The positions that window `o` holds, and how many it would with padding.
std::vector<int64_t> Window(const Case& c, int64_t o, double* padded_count) {
  std::vector<int64_t> positions = {0};
  *padded_count = 1;
  const int sides = c.out_sides.rank();
  for (int axis = 0; axis < sides; ++axis) {
    const auto option = [&](const Shape& list, int64_t fallback) {
      return list.rank() > 0 ? list[axis] : fallback;
    };
    const int64_t in = c.shape[2 + axis];
    const int64_t out = c.out_sides[axis];
    const int64_t at = o / c.out_sides.Product(axis + 1, sides) % out;
    int64_t begin = at * option(c.options.stride, 1) - option(c.options.padding_before, 0);
    int64_t end = begin + option(c.options.kernel, in);
    if (c.options.windows == PoolWindows::kAdaptive) {
      begin = at * in / out;
      end = ((at + 1) * in + out - 1) / out;
    }
    *padded_count *=
        static_cast<double>(std::min(end, in + option(c.options.padding_after, 0)) - begin);
    std::vector<int64_t> longer;
    for (const int64_t position : positions) {
      for (int64_t i = begin; i < end; ++i) {
        if (i >= 0 && i < in) longer.push_back(position * in + i);
      }
    }
    positions = longer;
  }
  return positions;
}

struct Results {
  Array out;
  Array index;
};

Results Reference(const Case& c, const Array& x) {
  const Shape shape = c.shape.Slice(0, 2).Append(c.out_sides);
  Results want = {{x.dtype, shape}, {DataType::kInt32, shape}};
  const int64_t pixels = c.shape.Product(2, c.shape.rank());
  for (int64_t o = 0; o < c.out_sides.numel(); ++o) {
    double padded_count = 0;
    const std::vector<int64_t> window = Window(c, o, &padded_count);
    for (int64_t plane = 0; plane < c.shape.Product(0, 2); ++plane) {
      double sum = 0;
      double maximum = -FLT_MAX;
      int64_t index = -1;
      for (const int64_t position : window) {
        const double value = x[plane * pixels + position];
        sum += value;
        if (index < 0 || value > maximum || (std::isnan(value) && !std::isnan(maximum))) {
          maximum = value;
          index = position;
        }
      }
      const double count =
          c.options.count_padding ? padded_count : static_cast<double>(window.size());
      const int64_t at = plane * c.out_sides.numel() + o;
      want.out[at] = c.options.reduction == WindowReduction::kMax ? maximum : sum / count;
      want.index[at] = static_cast<double>(index);
    }
  }
  return want;
}

// kSame ignores the padding, which is there for the reference.
const Case kCases[] = {
    {{2, 3, 5, 9}, {2, 4}, {.kernel = {2, 2}, .stride = {2, 2}}},
    {{1, 8, 3, 39},
     {2, 20},
     {.kernel = {3, 3}, .stride = {2, 2}, .padding_before = {1, 1}, .padding_after = {1, 1}}},
    {{1, 1, 4, 21},
     {4, 21},
     {.kernel = {3, 3}, .padding_before = {1, 0}, .padding_after = {1, 2}, .count_padding = true}},
    {{1, 37, 4, 3}, {2, 3}, {.kernel = {3, 1}, .stride = {2, 1}, .ceil_mode = true}},
    {{1, 5, 2, 14}, {1, 5}, {.kernel = {3, 2}, .stride = {3, 3}}},
    {{1, 2, 4, 5},
     {2, 3},
     {.windows = PoolWindows::kSame,
      .kernel = {3, 3},
      .stride = {2, 2},
      .padding_before = {0, 1},
      .padding_after = {1, 1}}},
    {{1, 4, 7, 3}, {3, 5}, {.windows = PoolWindows::kAdaptive, .kernel = {3, 5}}},
    {{1, 2, 9, 34}, {1, 2}, {.windows = PoolWindows::kAdaptive, .kernel = {1, 2}}},
    {{2, 4, 3, 9}, {1, 1}, {.windows = PoolWindows::kGlobal}},
    {{1, 2, 3, 4, 5},
     {2, 2, 4},
     {.kernel = {2, 3, 2}, .stride = {2, 1, 1}, .padding_before = {1, 0, 0}}},
    {{1, 19, 2, 4}, {1, 2}, {.kernel = {2, 2}, .stride = {2, 2}}},
    {{1, 1, 3, 36}, {2, 18}, {.kernel = {2, 2}, .stride = {1, 2}}},
    {{1, 1, 4, 35}, {1, 17}, {.kernel = {4, 3}, .stride = {1, 2}}},
    {{2, 8, 4, 32}, {1, 1}, {.windows = PoolWindows::kGlobal}},
    {{1, 2, 11}, {4}, {.kernel = {4}, .stride = {2}}},
    {{0, 2, 4, 4}, {3, 3}, {.kernel = {2, 2}}},
};

void ExpectForward(const Case& c, const Array& x) {
  const Results want = Reference(c, x);
  const bool max = c.options.reduction == WindowReduction::kMax;
  OnEveryDevice([&](Device& device) {
    for (const Arrangement& as : kArrangements) {
      PoolOptions options = c.options;
      options.layout = as.layout;
      const Tensor in = device.Input(as(x), as.gap);
      Tensor out = device.Output(as(want.out), as.gap);
      Pool{options}(device.context(), in, &out);
      device.Expect(out, as(want.out), {.absolute = max ? 0.0 : 1.0});
      if (!max) continue;
      Tensor index = device.Output(as(want.index));
      out = device.Output(as(want.out));
      Pool{options}(device.context(), in, &out, &index);
      device.Expect(out, as(want.out));
      device.Expect(index, as(want.index));
    }
  });
}

constexpr WindowReduction kReductions[] = {WindowReduction::kMax, WindowReduction::kAverage};

TEST(Pooling, MatchesReference) {
  for (Case c : kCases) {
    for (const WindowReduction reduction : kReductions) {
      c.options.reduction = reduction;
      ExpectForward(c, Random().Values(DataType::kFloat32, c.shape));
    }
  }
}

TEST(Pooling, TakesEveryType) {
  Case c = {{1, 8, 3, 5}, {2, 2}, {.kernel = {2, 3}, .stride = {1, 2}}};
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const WindowReduction reduction : kReductions) {
      c.options.reduction = reduction;
      ExpectForward(c, Random().Values(dtype, c.shape));
    }
  }
}

TEST(Pooling, KeepsNanAndInfinityAndPrefersTheFirst) {
  const double values[] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY, 1, 1, INFINITY, NAN};
  for (const Case& c : {kCases[0], kCases[1], kCases[7]}) {
    Array x = Random().Values(DataType::kFloat32, c.shape, 0, 7.1);
    for (double& value : x.values) value = values[static_cast<int>(value)];
    ExpectForward(c, x);
  }
}

TEST(Pooling, FillsWindowsOfNothingButPadding) {
  Case c = {{1, 2, 2, 4}, {2, 3}, {.kernel = {1, 1}, .stride = {2, 2}, .ceil_mode = true}};
  for (const WindowReduction reduction : kReductions) {
    c.options.reduction = reduction;
    ExpectForward(c, Random().Values(DataType::kFloat32, c.shape));
  }
}

TEST(Pooling, GlobalMeanStaysAccurate) {
  Array x(DataType::kFloat32, {1, 150, 150, 2});
  x.values.assign(x.values.size(), 0.1F);
  const Array want(DataType::kFloat32, {1, 1, 1, 2}, {0.1, 0.1});
  const Pool pool({.reduction = WindowReduction::kAverage,
                   .windows = PoolWindows::kGlobal,
                   .layout = ImageLayout::kNhwc});
  OnEveryDevice([&](Device& device) {
    Tensor out = device.Output(want);
    pool(device.context(), device.Input(x), &out);
    device.Expect(out, want, {.relative = 16});
  });
}

TEST(Pooling, GradientMatchesDifferences) {
  for (Case c : kCases) {
    if (c.shape.numel() > 500) continue;
    for (const WindowReduction reduction : kReductions) {
      c.options.reduction = reduction;
      Random random;
      Array x = random.Values(DataType::kFloat64, c.shape);
      const Array dout = random.Values(x.dtype, Reference(c, x).out.shape);
      const Array want = NumericGradient(x, [&] { return Dot(Reference(c, x).out, dout); });
      OnEveryDevice([&](Device& device) {
        for (const Arrangement& as : kArrangements) {
          c.options.layout = as.layout;
          Tensor dx = device.Output(as(want), as.gap);
          PoolGrad{c.options}(device.context(), device.Input(as(x)), nullptr,
                              device.Input(as(dout), as.gap), &dx);
          device.Expect(dx, as(want), kGradientBound);
        }
      });
    }
  }
}

TEST(Pooling, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Tensor x = device.Input({DataType::kFloat32, {1, 1, 3, 3}});
    Tensor out;
    const auto expect = [&](const std::string& words, const PoolOptions& options) {
      device.ExpectError({words}, [&] { Pool{options}(device.context(), x, &out); });
    };
    expect("kernel must be 2 numbers", {.kernel = {2}});
    expect("stride must be", {.kernel = {2, 2}, .stride = {1, 0}});
    expect("padding must be", {.kernel = {2, 2}, .padding_after = {0, -1}});
    expect("does not fit", {.kernel = {2, 4}});
    expect("a plane must have", {.windows = PoolWindows::kAdaptive, .kernel = {1 << 20, 1 << 20}});
  });
}

}  // namespace
}  // namespace scull::test
