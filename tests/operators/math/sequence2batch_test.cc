#include "paddle/fluid/operators/math/sequence2batch.h"

#include <algorithm>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using math::RowCopy;
using ToBatch = math::LodTensor2BatchFunctor<Context>;
using FromBatch = math::Batch2LodTensorFunctor<Context>;
using CopyRows = math::CopyMatrixRowsFunctor<Context>;
using Indices = std::vector<int64_t>;

Array Gather(const Array& x, const Indices& rows) {
  Shape shape = x.shape;
  shape[0] = std::ssize(rows);
  const int64_t width = shape.Product(1, shape.rank());
  Array out(x.dtype, shape);
  for (int64_t i = 0; i < out.size(); ++i) out[i] = x[rows[i / width] * width + i % width];
  return out;
}

Array Reference(const Array& x, bool reverse) {
  const Offsets offsets = x.lod.back();
  std::vector<Indices> sequences(offsets.size() - 1);
  for (size_t i = 0; i < sequences.size(); ++i) {
    for (int64_t row = offsets[i]; row < offsets[i + 1]; ++row) sequences[i].push_back(row);
    if (reverse) std::reverse(sequences[i].begin(), sequences[i].end());
  }
  std::stable_sort(sequences.begin(), sequences.end(),
                   [](const Indices& a, const Indices& b) { return a.size() > b.size(); });
  Indices rows;
  Indices steps = {0};
  for (size_t step = 0; std::ssize(rows) < x.shape[0]; ++step) {
    for (const Indices& sequence : sequences) {
      if (step < sequence.size()) rows.push_back(sequence[step]);
    }
    steps.push_back(std::ssize(rows));
  }
  Array batch = Gather(x, rows);
  batch.lod = Lod(Offsets(steps));
  return batch;
}

void ExpectRoundTrip(const Array& x, int64_t gap = 0) {
  for (const bool reverse : {false, true}) {
    const Array want = Reference(x, reverse);
    OnEveryDevice([&](Device& device) {
      Tensor batch = device.Output(want, 2 * gap);
      ToBatch({.reverse = reverse})(device.context(), device.Input(x, gap), &batch);
      device.Expect(batch, want);
      Tensor back = device.Output(x, gap);
      FromBatch({.reverse = reverse})(device.context(), batch, x.lod, &back);
      device.Expect(back, x);
    });
  }
}

TEST(Sequence2Batch, MatchesTheExampleOfItsHeader) {
  const Array x(DataType::kInt32, {5}, {10, 11, 30, 31, 32}, {{0, 2, 2, 5}});
  OnEveryDevice([&](Device& device) {
    Tensor batch;
    ToBatch()(device.context(), device.Input(x), &batch);
    device.Expect(batch, {x.dtype, {5}, {30, 10, 31, 11, 32}, {{0, 2, 4, 5}}});
    device.Expect(math::BatchOrder(device.context(), x.lod), {DataType::kInt64, {3}, {2, 0, 1}});
  });
}

TEST(Sequence2Batch, RegroupsAnyLengths) {
  Random random;
  for (const Indices& lengths : {Indices{}, {0, 0}, {6}, {0, 3, 1, 0, 5, 3, 0}, Indices(40, 2)}) {
    ExpectRoundTrip(random.Ragged(DataType::kFloat32, lengths, 8));
  }
}

TEST(Sequence2Batch, MovesAnyTypeAndRow) {
  Random random;
  for (const DataType dtype : {DataType::kUint8, DataType::kFloat16, DataType::kInt64}) {
    for (const int64_t width : {0, 1, 6, 301}) {
      ExpectRoundTrip(random.Ragged(dtype, {2, 4, 1}, width, 0, 200));
    }
    ExpectRoundTrip(random.Ragged(dtype, {2, 4, 1}, 16, 0, 200), /*gap=*/3);
  }
  Array nested = random.Values(DataType::kFloat64, {6, 2, 3});
  nested.lod = {{0, 1, 3}, {0, 1, 4, 6}};
  ExpectRoundTrip(nested);
}

TEST(Sequence2Batch, GradientMatchesCentralDifferences) {
  Random random;
  Array x = random.Ragged(DataType::kFloat64, {2, 0, 3}, 2);
  const Array gradient = random.Values(x.dtype, x.shape);
  const Array want = NumericGradient(x, [&] { return Dot(Reference(x, true), gradient); });
  OnEveryDevice([&](Device& device) {
    Tensor dx;
    FromBatch({.reverse = true})(device.context(), device.Input(gradient), x.lod, &dx);
    device.Expect(dx, want, kGradientBound);
  });
}

TEST(Sequence2Batch, GathersRepeatsAndScattersInPlace) {
  const Array x(DataType::kFloat32, {3, 2}, {1, 2, 3, 4, 5, 6});
  const Array target(x.dtype, {4, 2}, std::vector<double>(8, 9), {{0, 4}});
  OnEveryDevice([&](Device& device) {
    Tensor gathered;
    CopyRows{RowCopy::kGather}(device.context(), device.Input(x), Indices{2, 2, 0, 1}, &gathered);
    device.Expect(gathered, Gather(x, {2, 2, 0, 1}));
    Tensor out = device.Input(target, /*gap=*/1);
    CopyRows{RowCopy::kScatter}(device.context(), device.Input(x), Indices{3, 0, 2}, &out);
    device.Expect(out, {x.dtype, {4, 2}, {3, 4, 9, 9, 5, 6, 1, 2}, target.lod});
  });
}

TEST(Sequence2Batch, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Context& context = device.context();
    const Tensor x = device.Input({DataType::kFloat32, {2, 3}});
    const CopyRows gather(RowCopy::kGather), scatter(RowCopy::kScatter);
    Tensor out;
    device.ExpectError({"x must have sequence offsets"}, [&] { ToBatch()(context, x, &out); });
    device.ExpectError({"out must be set"}, [&] { scatter(context, x, Indices{0, 1}, &out); });
    device.ExpectError({"end at 5, but there are 2 rows"}, [&] {
      FromBatch()(context, x, {{0, 5}}, &out);
    });
    device.ExpectError({"index[1] must be in [0, 2), got 2"}, [&] {
      gather(context, x, Indices{0, 2}, &out);
    });
    device.ExpectError({"got -1"}, [&] { scatter(context, x, Indices{-1, 0}, &out); });
    device.ExpectError({"got 1 twice"}, [&] { scatter(context, x, Indices{1, 1}, &out); });
    device.ExpectError({"one row for each index"}, [&] { scatter(context, x, Indices{1}, &out); });
    out = x;
    device.ExpectError({"not overlap x"}, [&] { scatter(context, x, Indices{1, 0}, &out); });
  });
}

}  // namespace
}  // namespace scull::test
