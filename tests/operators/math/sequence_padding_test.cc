#include "paddle/fluid/operators/math/sequence_padding.h"

#include <algorithm>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using math::PaddingOptions;
using math::PadLayout;
using Pad = math::PaddingFunctor<Context>;
using Unpad = math::UnpaddingFunctor<Context>;
using Lengths = std::vector<int64_t>;

constexpr PadLayout kLayouts[] = {PadLayout::kBatchLengthWidth, PadLayout::kLengthBatchWidth};

Array LengthsOf(const Lod& lod) {
  Array lengths(DataType::kInt64, {std::ssize(lod[0]) - 1});
  for (int64_t i = 0; i < lengths.size(); ++i) lengths[i] = lod[0][i + 1] - lod[0][i];
  return lengths;
}

Array Reference(const PaddingOptions& options, const Array& x, const Array& pad_value) {
  const Array lengths = LengthsOf(x.lod);
  const int64_t count = lengths.size();
  int64_t length = std::max<int64_t>(options.padded_length, 0);
  for (const double each : lengths.values) length = std::max<int64_t>(length, each);
  const bool batch_first = options.layout == PadLayout::kBatchLengthWidth;
  const Shape row = x.shape.Slice(1, x.shape.rank());
  Array padded(x.dtype, (batch_first ? Shape{count, length} : Shape{length, count}).Append(row));
  for (int64_t i = 0; i < padded.size(); ++i) {
    const int64_t slot = i / row.numel();
    const int64_t column = i % row.numel();
    const int64_t sequence = batch_first ? slot / length : slot % count;
    const int64_t step = batch_first ? slot % length : slot / count;
    const double divisor = options.norm_by_times ? lengths[sequence] : 1;
    padded[i] = step < lengths[sequence]
                    ? x[(x.lod[0][sequence] + step) * row.numel() + column] / divisor
                    : pad_value[column % pad_value.size()];
  }
  return padded;
}

void ExpectRoundTrip(const Array& x, const Array& pad_value, int64_t padded_length = -1,
                     int64_t gap = 0) {
  for (const PadLayout layout : kLayouts) {
    const PaddingOptions options = {layout, padded_length};
    const Array want = Reference(options, x, pad_value);
    OnEveryDevice([&](Device& device) {
      const Tensor value = device.Input(pad_value);
      Tensor padded = device.Output(want, 2 * gap);
      Tensor lengths = device.Output(LengthsOf(x.lod));
      Pad{options}(device.context(), device.Input(x, gap), &value, &padded, &lengths);
      device.Expect(padded, want);
      device.Expect(lengths, LengthsOf(x.lod));
      Tensor back = device.Output(x, gap);
      Unpad{options}(device.context(), padded, lengths, &back);
      device.Expect(back, x);
    });
  }
}

TEST(SequencePadding, PadsAnyLengths) {
  Random random;
  const Array minus_one(DataType::kFloat32, {1}, {-1});
  for (const Lengths& lengths : {Lengths{}, {0, 0}, {5}, {0, 3, 1, 0, 0, 5, 0}, Lengths(40, 1)}) {
    const Array x = random.Ragged(DataType::kFloat32, lengths, 4);
    ExpectRoundTrip(x, minus_one);
    ExpectRoundTrip(x, minus_one, /*padded_length=*/7);
  }
  ExpectRoundTrip(random.Ragged(DataType::kFloat32, {2, 300}, 9), minus_one);
}

TEST(SequencePadding, PadsAnyTypeWithAScalarOrARow) {
  Random random;
  for (const DataType dtype :
       {DataType::kUint8, DataType::kBFloat16, DataType::kInt32, DataType::kInt64}) {
    for (const int64_t width : {3, 16, 530}) {
      const Array x = random.Ragged(dtype, {1, 3}, width, 0, 200);
      ExpectRoundTrip(x, random.Values(dtype, {1}, 1, 200));
      ExpectRoundTrip(x, random.Values(dtype, {width}, 1, 200));
    }
  }
}

TEST(SequencePadding, TakesRowsOfAnyShapeAndStride) {
  Random random;
  for (const Shape& row : {Shape{}, Shape{0}, Shape{2, 3}}) {
    Array x = random.Values(DataType::kFloat64, Shape{5}.Append(row));
    x.lod = LodOfLengths({4, 1});
    ExpectRoundTrip(x, random.Values(x.dtype, row));
  }
  const Array x = random.Ragged(DataType::kFloat32, {2, 0, 3}, 8);
  ExpectRoundTrip(x, random.Values(x.dtype, {8}), /*padded_length=*/4, /*gap=*/1);
}

TEST(SequencePadding, NormalisesAndGradientMatchesCentralDifferences) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const PadLayout layout : kLayouts) {
      const PaddingOptions options = {.layout = layout, .norm_by_times = true};
      Array x = random.Ragged(dtype, {3, 0, 1, 7}, layout == kLayouts[0] ? 8 : 5);
      const Array zero(dtype, {1});
      const Array seven(dtype, {1}, {7});
      const Array dy = random.Values(dtype, Reference(options, x, zero).shape);
      const Array dx = NumericGradient(x, [&] { return Dot(Reference(options, x, zero), dy); });
      OnEveryDevice([&](Device& device) {
        const Tensor value = device.Input(seven);
        Tensor out;
        Pad{options}(device.context(), device.Input(x), &value, &out);
        device.Expect(out, Reference(options, x, seven), {.relative = 1});
        Pad{options}(device.context(), device.Input(x), /*pad_value=*/nullptr, &out);
        device.Expect(out, Reference(options, x, zero), {.relative = 1});
        Unpad{options}(device.context(), device.Input(dy), x.lod, &out);
        device.Expect(out, dx, {.relative = 1, .floor = kGradientBound.floor});
      });
    }
  }
}

TEST(SequencePadding, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Context& context = device.context();
    const Tensor x = device.Input({DataType::kInt32, {4, 3}, LodOfLengths({1, 3})});
    const Tensor pair = device.Input({DataType::kInt32, {2}});
    Tensor out;
    device.ExpectError({"at least 3", "got 2"},
                       [&] { Pad({.padded_length = 2})(context, x, nullptr, &out); });
    device.ExpectError({"pad_value must have one element"},
                       [&] { Pad()(context, x, &pair, &out); });
    device.ExpectError({"x must have 1 level"}, [&] { Pad()(context, pair, nullptr, &out); });
    device.ExpectError({"x must", "int32"},
                       [&] { Pad({.norm_by_times = true})(context, x, nullptr, &out); });
    for (const double length : {-1, 4}) {
      const Tensor lengths = device.Input({DataType::kInt64, {4}, {0, 3, length, 1}});
      device.ExpectError({"lengths[2] must be from 0 to 3"},
                         [&] { Unpad()(context, x, lengths, &out); });
    }
    for (const Lod& lod : {Lod(), LodOfLengths({1, 1}), LodOfLengths({1, 4, 0, 0})}) {
      device.ExpectError({"4 sequences that are no longer than 3"},
                         [&] { Unpad()(context, x, lod, &out); });
    }
  });
}

}  // namespace
}  // namespace scull::test
