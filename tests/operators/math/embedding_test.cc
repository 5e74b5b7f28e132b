#include "paddle/fluid/operators/math/embedding.h"

#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Functor = math::EmbeddingFunctor<Context>;
using GradFunctor = math::EmbeddingGradFunctor<Context>;

Array Reference(const Array& table, const Array& ids, int64_t padding_idx) {
  Array out(table.dtype, ids.shape.Append({table.shape[1]}), ids.lod);
  for (int64_t i = 0; i < ids.size(); ++i) {
    const auto id = static_cast<int64_t>(ids[i]);
    for (int64_t j = 0; j < table.shape[1] && id != padding_idx; ++j) out(i, j) = table(id, j);
  }
  return out;
}

Array ReferenceGrad(const Shape& table, const Array& ids, const Array& dout, int64_t padding_idx) {
  Array dtable(dout.dtype, table);
  for (int64_t i = 0; i < ids.size(); ++i) {
    const auto id = static_cast<int64_t>(ids[i]);
    for (int64_t j = 0; j < table[1] && id != padding_idx; ++j) dtable(id, j) += dout(i, j);
  }
  return dtable;
}

void ExpectGradient(const Array& ids, const Array& dout, int64_t padding_idx, int64_t gap,
                    const Array& want, Bound bound) {
  OnEveryDevice([&](Device& device) {
    Tensor dtable = device.Output(want, gap);
    GradFunctor({.padding_idx = padding_idx})(device.context(), device.Output(want),
                                              device.Input(ids), device.Input(dout, gap), &dtable);
    device.Expect(dtable, want, bound);
  });
}

TEST(Embedding, CopiesRowsOfAnyType) {
  struct Case {
    DataType dtype;
    Shape table;
    Shape ids;
    int64_t padding_idx = -1;
    int64_t gap = 0;
  };
  const Case cases[] = {
      {DataType::kFloat32, {7, 128}, {40}},        {DataType::kFloat32, {5, 3}, {4, 6}, 2, 5},
      {DataType::kFloat64, {9, 33}, {2, 3, 1}, 0}, {DataType::kFloat16, {4, 8}, {9}, 3, 8},
      {DataType::kInt8, {6, 1}, {70}, 5},          {DataType::kFloat32, {3, 1500}, {}},
      {DataType::kFloat32, {0, 4}, {0}},           {DataType::kInt64, {3, 0}, {5}},
  };
  Random random;
  for (const Case& c : cases) {
    for (const DataType id_type : {DataType::kInt32, DataType::kInt64}) {
      const Array table = random.Values(c.dtype, c.table, -100, 100);
      Array ids = random.Values(id_type, c.ids, 0, static_cast<double>(c.table[0]));
      if (c.ids.rank() > 0) ids.lod = LodOfLengths({0, c.ids[0]});
      const Array want = Reference(table, ids, c.padding_idx);
      OnEveryDevice([&](Device& device) {
        Tensor out = device.Output(want, c.gap);
        Functor({.padding_idx = c.padding_idx})(device.context(), device.Input(table, c.gap),
                                                device.Input(ids), &out);
        device.Expect(out, want);
      });
    }
  }
}

TEST(Embedding, GradientMatchesCentralDifferences) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    for (const int64_t count : {0, 14}) {
      Array table = random.Values(dtype, {9, 5});
      const Array ids = random.Values(DataType::kInt32, {count}, 0, 8);
      const Array dout = random.Values(dtype, {count, 5});
      const Array want =
          NumericGradient(table, [&] { return Dot(Reference(table, ids, 3), dout); });
      ExpectGradient(ids, dout, 3, /*gap=*/2, want,
                     {.relative = 1, .absolute = 2, .floor = kGradientBound.floor});
    }
  }
}

TEST(Embedding, GradientHandlesRunsOfEveryLength) {
  // Whole numbers add up exactly, so one row lost or counted twice shows.
  Random random;
  std::vector<double> values;
  const int64_t counts[] = {0, 1, 31, 32, 33, 0, 64, 127, 128, 129, 130, 2, 700, 257, 0};
  for (size_t id = 0; id < std::size(counts); ++id) values.insert(values.end(), counts[id], id);
  const int64_t count = std::ssize(values);
  for (int64_t i = 0; i < count; ++i) std::swap(values[i], values[random.Integer(i, count)]);
  const Array ids(DataType::kInt64, {count}, values);
  for (const int64_t width : {1, 8, 37}) {
    Array dout = random.Values(DataType::kInt32, {count, width}, -9, 9);
    dout.dtype = DataType::kFloat32;
    const int64_t padding_idx = width == 8 ? 8 : -1;
    ExpectGradient(ids, dout, padding_idx, /*gap=*/0,
                   ReferenceGrad({std::ssize(counts), width}, ids, dout, padding_idx), {});
  }
}

TEST(Embedding, GradientOfAFrequentIdStaysAccurate) {
  // Added one by one, these would be off by hundreds of epsilons.
  const int64_t count = 20000;
  const Array ids(DataType::kInt64, {count}, std::vector<double>(count, 1));
  const Array dout(DataType::kFloat32, {count, 1}, std::vector<double>(count, 0.1));
  ExpectGradient(ids, dout, -1, /*gap=*/0, ReferenceGrad({2, 1}, ids, dout, -1), {.relative = 8});
}

TEST(Embedding, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Tensor table = device.Input({DataType::kFloat32, {5, 2}});
    const Tensor dout = device.Input({DataType::kFloat32, {3, 2}});
    Tensor out;
    for (const double id : {5.0, -1.0, std::ldexp(1, 32)}) {
      const Tensor ids = device.Input({DataType::kInt64, {3}, std::vector<double>{0, 4, id}});
      const std::vector<std::string> words = {fmt::format("id {:.0f} at position 2", id), "5 rows"};
      device.ExpectError(words, [&] { Functor()(device.context(), table, ids, &out); });
      device.ExpectError(words, [&] { GradFunctor()(device.context(), table, ids, dout, &out); });
    }
    device.ExpectError({"ids must be int32 or int64"},
                       [&] { Functor()(device.context(), table, dout, &out); });
    device.ExpectError({"dout must have shape [4, 2]"}, [&] {
      GradFunctor()(device.context(), table, device.Input({DataType::kInt32, {4}}), dout, &out);
    });
  });
}

}  // namespace
}  // namespace scull::test
