#include "paddle/fluid/operators/math/sequence_rows.h"

#include <algorithm>
#include <array>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Lengths = std::vector<int64_t>;
using Expand = math::SequenceExpandFunctor<Context>;
using ExpandGrad = math::SequenceExpandGradFunctor<Context>;
using Concat = math::SequenceConcatFunctor<Context>;
using ConcatGrad = math::SequenceConcatGradFunctor<Context>;
using Reverse = math::SequenceReverseFunctor<Context>;
using Mask = math::SequenceMaskFunctor<Context>;

// Empty sequences come first, last, in the middle and throughout.
const Lengths kBatches[] = {{0, 3, 0, 0, 70, 1, 0}, {5}, {0, 0}, {}};

// Builds a reference result sequence by sequence.
class RaggedBuilder {
 public:
  void Add(const Array& from, int64_t first, int64_t last) {
    const int64_t width = from.shape[1];
    values_.insert(values_.end(), from.values.begin() + first * width,
                   from.values.begin() + last * width);
    rows_ += last - first;
  }
  void EndSequence() { offsets_.push_back(rows_); }

  Array Finish(const Array& like) const {
    Array out(like.dtype, {rows_, like.shape[1]}, Lod(Offsets(offsets_)));
    out.values = values_;
    return out;
  }

 private:
  std::vector<double> values_;
  std::vector<int64_t> offsets_ = {0};
  int64_t rows_ = 0;
};

Array Expanded(const Array& x, const Lod& reference, const math::SequenceExpandOptions& options) {
  const Offsets counts = options.level < 0 ? reference.back() : reference[options.level];
  if (counts.size() == 1) return x;
  const bool by_rows = options.as_reference || x.lod.empty();
  RaggedBuilder builder;
  for (int64_t i = 0; i + 1 < std::ssize(counts); ++i) {
    for (int64_t copy = counts[i]; copy < counts[i + 1]; ++copy) {
      builder.Add(x, by_rows ? i : x.lod[0][i], by_rows ? i + 1 : x.lod[0][i + 1]);
      builder.EndSequence();
    }
  }
  Array out = builder.Finish(x);
  if (by_rows) out.lod = options.as_reference ? reference : Lod();
  return out;
}

TEST(SequenceExpand, MatchesReferenceAndCentralDifferences) {
  struct Case {
    int64_t rows;
    Lod lod;
    Lod reference;
    math::SequenceExpandOptions options;
  };
  const Case cases[] = {
      {5, {}, {{0, 0, 40, 40, 41, 41}}},
      {6, {{0, 2, 2, 5, 6}}, {{0, 3, 5, 5, 6}}},
      {3, {{0, 1, 3}}, {{0, 2, 3}, {0, 4, 4, 9}}, {.level = 0}},
      {3, {}, {{0, 2, 3}, {0, 4, 4, 9}}},
      {3, {{0, 1, 3}}, {{0, 2, 2, 7}}, {.as_reference = true}},
      {2, {}, {{0, 0, 0}}},
      {0, {}, {{0, 0, 0}, {0}}},
      {3, {{0, 1, 3}}, {{0}}},
  };
  Random random;
  for (const Case& c : cases) {
    for (const DataType dtype : kFloatAndHalfTypes) {
      Array x = random.Values(dtype, {c.rows, dtype == DataType::kFloat64 ? 1 : 12});
      x.lod = c.lod;
      const Array want = Expanded(x, c.reference, c.options);
      const Array dout = random.Values(dtype, want.shape);
      Array want_dx =
          NumericGradient(x, [&] { return Dot(Expanded(x, c.reference, c.options), dout); });
      want_dx.lod = x.lod;
      OnEveryDevice([&](Device& device) {
        Tensor out = device.Output(want);
        Expand(c.options)(device.context(), device.Input(x), c.reference, &out);
        device.Expect(out, want);
        Tensor dx = device.Output(want_dx);
        ExpandGrad(c.options)(device.context(), device.Input(x), c.reference, device.Input(dout),
                              &dx);
        device.Expect(dx, want_dx, {.relative = 2, .absolute = 8, .floor = kGradientBound.floor});
      });
    }
  }
}

TEST(SequenceConcat, JoinsSequencesAndItsGradientDealsThemBack) {
  Random random;
  for (const Lengths& lengths : kBatches) {
    for (const int64_t width : {1, 12}) {
      const auto part = [&](const Lengths& of_part) {
        return random.Ragged(DataType::kFloat32, of_part, width);
      };
      const Array parts[] = {part(lengths), part(Lengths(lengths.size(), 0)),
                             part(Lengths(lengths.size(), 2)),
                             part({lengths.rbegin(), lengths.rend()})};
      RaggedBuilder builder;
      for (size_t i = 0; i < lengths.size(); ++i) {
        for (const Array& from : parts) builder.Add(from, from.lod[0][i], from.lod[0][i + 1]);
        builder.EndSequence();
      }
      const Array want = builder.Finish(parts[0]);
      OnEveryDevice([&](Device& device) {
        const Tensor x[] = {device.Input(parts[0]), device.Input(parts[1]), device.Input(parts[2]),
                            device.Input(parts[3])};
        const std::array list = {&x[0], &x[1], &x[2], &x[3]};
        Tensor out = device.Output(want);
        Concat()(device.context(), list, &out);
        device.Expect(out, want);
        // The gradient of a permutation is its inverse.
        Tensor back[4];
        ConcatGrad()(device.context(), list, out.WithLod({}),
                     std::array<Tensor*, 4>{&back[0], &back[1], nullptr, &back[3]});
        for (const int i : {0, 1, 3}) device.Expect(back[i], parts[i]);
      });
    }
  }
}

TEST(SequenceReverse, MatchesReference) {
  Random random;
  for (const Lengths& lengths : kBatches) {
    for (const int64_t width : {0, 1, 13}) {
      const Array x = random.Ragged(DataType::kInt64, lengths, width, -99, 99);
      RaggedBuilder builder;
      for (size_t i = 0; i < lengths.size(); ++i) {
        for (int64_t row = x.lod[0][i + 1]; row > x.lod[0][i]; --row) builder.Add(x, row - 1, row);
        builder.EndSequence();
      }
      const Array want = builder.Finish(x);
      OnEveryDevice([&](Device& device) {
        Tensor y = device.Output(want);
        Reverse()(device.context(), device.Input(x), &y);
        device.Expect(y, want);
      });
    }
  }
}

TEST(SequenceMask, MatchesReference) {
  struct Case {
    Shape lengths;
    math::SequenceMaskOptions options;
  };
  const Case cases[] = {{{50}, {}},
                        {{5, 3}, {11, DataType::kFloat32}},
                        {{41}, {3, DataType::kBool}},
                        {{9}, {1, DataType::kFloat16}},
                        {{7}, {16, DataType::kBFloat16}},
                        {{}, {5, DataType::kFloat64}},
                        {{0}, {}},
                        {{4}, {0}}};
  Random random;
  for (const Case& c : cases) {
    for (const DataType dtype : {DataType::kInt32, DataType::kInt64}) {
      const Array lengths = random.Values(dtype, c.lengths, -1, 9);
      int64_t width = c.options.width;
      if (width < 0) {
        width = 0;
        for (const double length : lengths.values)
          width = std::max(width, static_cast<int64_t>(length));
      }
      Array want(c.options.dtype, c.lengths.Append({width}));
      for (int64_t i = 0; i < want.size(); ++i)
        want[i] = static_cast<double>(i % width) < lengths[i / width];
      OnEveryDevice([&](Device& device) {
        Tensor mask = device.Output(want);
        Mask(c.options)(device.context(), device.Input(lengths), &mask);
        device.Expect(mask, want);
      });
    }
  }
}

TEST(SequenceRows, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Context& context = device.context();
    const Tensor plain = device.Input({DataType::kFloat32, {3, 2}});
    const Tensor one = plain.WithLod({{0, 3}});
    const Tensor two = plain.WithLod({{0, 1, 3}});
    const Tensor nested = plain.WithLod({{0, 2}, {0, 1, 3}});
    Tensor out;
    device.ExpectError({"no level -1"}, [&] { Expand()(context, plain, Lod(), &out); });
    device.ExpectError({"no level 1"},
                       [&] { Expand({.level = 1})(context, one, one.lod(), &out); });
    device.ExpectError({"3 rows", "2 sequences"},
                       [&] { Expand()(context, plain, two.lod(), &out); });
    device.ExpectError({"at most 1 LoD level"},
                       [&] { Expand()(context, nested, two.lod(), &out); });
    device.ExpectError({"dout must have shape [5, 2]"},
                       [&] { ExpandGrad()(context, two, two.lod(), plain, &out); });
    device.ExpectError({"equally many sequences"}, [&] {
      Concat()(context, std::array{&one, &two}, &out);
    });
    device.ExpectError({"1 level(s)"}, [&] { Concat()(context, std::array{&plain, &one}, &out); });
    device.ExpectError({"1 level(s)"}, [&] { Reverse()(context, nested, &out); });
    device.ExpectError({"lengths must be int32 or int64"}, [&] { Mask()(context, plain, &out); });
  });
}

}  // namespace
}  // namespace scull::test
