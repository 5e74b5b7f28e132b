#include "paddle/fluid/operators/math/sequence_pooling.h"

#include <utility>

#include "tests/harness/device.h"
#include "tests/operators/math/pooling_reference.h"

namespace scull::test {
namespace {

using Functor = math::SequencePoolFunctor<Context>;
using GradFunctor = math::SequencePoolGradFunctor<Context>;
using LookupFunctor = math::LookupPoolFunctor<Context>;
using enum math::SequencePoolType;

// A square root and a division.
constexpr Bound kTwoRoundings = {.relative = 1};

void ExpectPooled(const Array& x, math::SequencePoolType type, int64_t gap = 0,
                  const Lod& outer = {}) {
  SCOPED_TRACE(fmt::format("{}{}, type {}", x.dtype, x.shape, static_cast<int>(type)));
  PooledArrays want = ReferencePool(x, {type, 2.5});
  want.out.lod = outer;
  OnEveryDevice([&](Device& device) {
    Tensor out = device.Output(want.out, gap);
    Tensor index = device.Output(want.index);
    Functor({type, 2.5})(device.context(), device.Input(x, gap), &out,
                         IsExtreme(type) ? &index : nullptr);
    device.Expect(out, want.out, type <= kSqrt ? kTwoRoundings : Bound());
    if (IsExtreme(type)) device.Expect(index, want.index);
  });
}

TEST(SequencePooling, MatchesReference) {
  struct Case {
    std::vector<int64_t> lengths;
    int64_t width;
    int64_t gap = 0;
    DataType dtype = DataType::kFloat32;
  };
  const Case cases[] = {
      {{0, 3, 1, 0, 0, 18, 0}, 255, 1},
      {{63, 64, 65, 0, 127, 128, 129, 130, 1, 257}, 4, 4},
      {{5, 140}, 23, 0, DataType::kFloat64},
      {{3}, 2100},
      {{3, 4100, 16400}, 1},
      {{0, 0, 0}, 5},
      {{}, 5},
      {{2, 1}, 0},
  };
  Random random;
  for (const Case& c : cases) {
    const Array x = WholeNumbers(random, c.dtype, c.lengths, c.width);
    for (const auto type : kSequencePoolTypes) {
      if (x.size() < 10000 || type == kAverage || type == kMax) ExpectPooled(x, type, c.gap);
    }
  }
}

TEST(SequencePooling, KeepsTheOuterLevelsAndTheShapeOfAStep) {
  for (const DataType dtype : kFloatAndHalfTypes) {
    Random random;
    Array x = WholeNumbers(random, dtype, {75}, 8);
    x.shape = {75, 2, 4};
    x.lod = {{0, 1, 3}, {0, 70, 70, 75}};
    for (const auto type : {kAverage, kMin}) ExpectPooled(x, type, 0, {{0, 1, 3}});
  }
}

TEST(SequencePooling, PropagatesNanAndInfinity) {
  Array x = Random().Ragged(DataType::kFloat32, {4, 300}, 5, 0, 0);
  for (const int64_t row : {0, 2, 150, 290}) x(row, 0) = NAN;
  for (const int64_t row : {3, 303}) x(row, 1) = NAN;
  for (const int64_t row : {1, 200}) x(row, 2) = INFINITY;
  for (int64_t row = 0; row < 304; ++row) x(row, 3) = -INFINITY;
  for (const auto type : {kSum, kMax, kMin}) ExpectPooled(x, type);
}

TEST(SequencePooling, GivesTheSameBitsAloneAsInABatch) {
  const Array x = Random().Ragged(DataType::kFloat32, {37, 300, 0, 129, 5}, 4);
  OnEveryDevice([&](Device& device) {
    const Functor pool({.type = kSqrt});
    const Tensor batch = device.Input(x);
    Tensor together;
    pool(device.context(), batch, &together);
    for (int64_t i = 0; i < together.dim(0); ++i) {
      const int64_t length = x.lod[0][i + 1] - x.lod[0][i];
      Tensor alone;
      pool(device.context(), batch.Slice(x.lod[0][i], length).WithLod(LodOfLengths({length})),
           &alone);
      device.Expect(alone, device.Read(together.Slice(i, 1)));
    }
  });
}

TEST(SequencePooling, KeepsLongSumsAccurate) {
  // Added one by one, float32 ones would stop at 2^24, and a million tenths be 1% off.
  constexpr int64_t kRows = 20'000'000;
  bool done = false;
  OnEveryDevice([&](Device& device) {
    if (std::exchange(done, true)) return;
    for (const float value : {1.0f, 0.1f}) {
      const int64_t rows = value == 1 ? kRows : kRows / 20;
      const std::vector<float> values(rows, value);
      const Tensor x = Tensor::Borrow(values.data(), {rows}).WithLod(LodOfLengths({rows}));
      Tensor out;
      Functor({.type = kSum})(device.context(),
                              x.CopyTo(device.context(), device.context().place()), &out);
      device.Expect(out, {x.dtype(), {1}, std::vector{double{value} * rows}},
                    {.relative = value == 1 ? 0.0 : 32.0});
    }
  });
}

TEST(SequencePooling, GradientMatchesCentralDifferences) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    const int64_t width = dtype == DataType::kFloat64 ? 3 : 8;
    Array x = random.Ragged(dtype, {0, 11, 1, 0, 0, 3, 0}, width);
    // No ties, which have no derivative.
    for (int64_t i = 0; i < x.size(); ++i) x[i] = static_cast<double>(i * 37 % 127) / 64;
    const Array dout = random.Values(dtype, {7, width});
    for (const auto type : kSequencePoolTypes) {
      Array want = NumericGradient(x, [&] { return Dot(ReferencePool(x, {type}).out, dout); });
      want.lod = x.lod;
      OnEveryDevice([&](Device& device) {
        const Tensor index = device.Input(ReferencePool(x, {type}).index);
        Tensor dx = device.Output(want, type == kLast ? 1 : 0);
        GradFunctor({type})(device.context(), device.Input(x), IsExtreme(type) ? &index : nullptr,
                            device.Input(dout, 8), &dx);
        device.Expect(dx, want, {.relative = 2, .floor = kGradientBound.floor});
      });
    }
  }
}

TEST(SequencePooling, LooksRowsUp) {
  Random random;
  for (const Shape& shape : {Shape{140}, Shape{140, 3}}) {
    const bool flat = shape.rank() == 1;
    const int64_t width = flat ? 36 : 5;
    const Array table = WholeNumbers(random, DataType::kFloat32, {9}, width);
    Array ids = random.Values(flat ? DataType::kInt64 : DataType::kInt32, shape, 0, 9);
    ids.lod = LodOfLengths({0, 2, 131, 0, 7});
    Array rows(table.dtype, shape.Append({width}), ids.lod);
    for (int64_t i = 0; i < rows.size(); ++i) {
      const auto id = static_cast<int64_t>(ids[i / width]);
      rows[i] = id == 4 ? 0 : table(id, i % width);
    }
    for (const auto type : kSequencePoolTypes) {
      const PooledArrays want = ReferencePool(rows, {type, -1});
      OnEveryDevice([&](Device& device) {
        Tensor out = device.Output(want.out);
        Tensor index = device.Output(want.index);
        LookupFunctor({.pool = {type, -1}, .padding_idx = 4})(
            device.context(), device.Input(table, 4), device.Input(ids), &out,
            IsExtreme(type) ? &index : nullptr);
        device.Expect(out, want.out, kTwoRoundings);
        if (IsExtreme(type)) device.Expect(index, want.index);
      });
    }
  }
}

TEST(SequencePooling, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Context& context = device.context();
    const Tensor plain = device.Input({DataType::kFloat32, {3, 2}});
    const Tensor x = plain.WithLod(LodOfLengths({1, 2}));
    Tensor out;
    Tensor index;
    device.ExpectError({"x must have sequence offsets"}, [&] { Functor()(context, plain, &out); });
    device.ExpectError({"only a maximum"}, [&] { Functor()(context, x, &out, &index); });
    device.ExpectError({"needs an index"},
                       [&] { GradFunctor({.type = kMax})(context, x, nullptr, plain, &out); });
    device.ExpectError({"dout must have shape [2, 2]"},
                       [&] { GradFunctor()(context, x, nullptr, plain, &out); });
    for (const double id : {3.0, -1.0}) {
      const Tensor ids = device.Input({DataType::kInt64, {3}, {0, 1, id}, x.lod()});
      device.ExpectError({fmt::format("id {} at position 2", id), "3 rows"},
                         [&] { LookupFunctor()(context, plain, ids, &out); });
    }
  });
}

}  // namespace
}  // namespace scull::test
