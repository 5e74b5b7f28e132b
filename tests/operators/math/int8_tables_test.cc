// An int8 table must give what the floats that it stands for give. Its scales are powers of two, so
// that no product rounds, fused or not.
#include <cmath>

#include "paddle/fluid/operators/math/bert_encoder_functor.h"
#include "paddle/fluid/operators/math/embedding.h"
#include "paddle/fluid/operators/math/sequence_pooling.h"
#include "tests/harness/device.h"

namespace scull::test {
namespace {

using math::SequencePoolType;

constexpr int64_t kRows = 23;

struct Table {
  explicit Table(int64_t width, uint64_t seed = 1)
      : values(Random(seed).Values(DataType::kInt8, {kRows, width}, -128, 128)),
        scales(DataType::kFloat32, {kRows}),
        floats(DataType::kFloat32, values.shape) {
    for (int64_t row = 0; row < kRows; ++row) {
      scales[row] = std::ldexp(1, -static_cast<int>(5 + row % 4));
      for (int64_t j = 0; j < width; ++j) floats(row, j) = values(row, j) * scales[row];
    }
  }

  Array values;
  Array scales;
  Array floats;
};

TEST(Int8Table, IsLookedUp) {
  for (const int64_t width : {0, 3, 16, 37}) {
    const Table table(width);
    const DataType type = width % 2 == 0 ? DataType::kInt32 : DataType::kInt64;
    const Array ids = Random().Ragged(type, {4, 0, 40}, 2, 0, kRows);
    OnEveryDevice([&](Device& device) {
      const math::EmbeddingFunctor<Context> embed({.padding_idx = 5});
      Tensor floats;
      embed(device.context(), device.Input(table.floats), device.Input(ids), &floats);
      const Array want = device.Read(floats);
      Tensor out = device.Output(want, width % 2);
      embed(device.context(), device.Input(table.values, width % 2), device.Input(table.scales),
            device.Input(ids), &out);
      device.Expect(out, want);
    });
  }
}

TEST(Int8Table, IsPooled) {
  for (const auto type : {SequencePoolType::kAverage, SequencePoolType::kMax,
                          SequencePoolType::kMin, SequencePoolType::kLast}) {
    for (const int64_t width : {5, 72}) {
      const Table table(width);
      const Array ids =
          Random().Ragged(DataType::kInt64, {3, 0, 200, 1}, width == 5 ? 2 : 1, 0, kRows);
      OnEveryDevice([&](Device& device) {
        const math::LookupPoolFunctor<Context> pool({{type, /*pad_value=*/7}, /*padding_idx=*/5});
        const bool indexed = IsExtreme(type);
        Tensor want, want_index, out, index;
        pool(device.context(), device.Input(table.floats), device.Input(ids), &want,
             indexed ? &want_index : nullptr);
        pool(device.context(), device.Input(table.values, width % 2), device.Input(table.scales),
             device.Input(ids), &out, indexed ? &index : nullptr);
        device.Expect(out, device.Read(want));
        if (indexed) device.Expect(index, device.Read(want_index));
      });
    }
  }
}

TEST(Int8Table, IsSummedWithFloatTablesAndNormalized) {
  for (const int64_t width : {7, 1030}) {
    const Table table(width);
    const Table other(width, /*seed=*/2);
    Random random;
    const Array words = random.Values(DataType::kInt64, {2, 3}, 0, kRows);
    const Array positions = random.Values(DataType::kInt64, {2, 3}, 0, kRows);
    const Array gain = random.Values(DataType::kFloat32, {width});
    OnEveryDevice([&](Device& device) {
      const Tensor a = device.Input(words), b = device.Input(positions), g = device.Input(gain);
      const Tensor values = device.Input(table.values), scales = device.Input(table.scales);
      const Tensor floats = device.Input(table.floats), plain = device.Input(other.floats);
      using List = std::vector<const Tensor*>;
      const math::EmbEltwiseLayerNormFunctor<Context> embed;
      Tensor want, out;
      embed(device.context(), List{&a, &b, &b}, List{&floats, &plain, &floats}, g, g, &want);
      embed(device.context(), List{&a, &b, &b}, List{&values, &plain, &values}, g, g, &out,
            std::vector{scales, Tensor(), scales});
      device.Expect(out, device.Read(want));
    });
  }
}

TEST(Int8Table, RejectsBadIdsAndScales) {
  const Table table(4);
  OnEveryDevice([&](Device& device) {
    const Tensor values = device.Input(table.values), scales = device.Input(table.scales);
    const Tensor few = device.Input({DataType::kFloat32, {4}});
    const Tensor ids = device.Input({DataType::kInt64, {2}, {1, kRows}, LodOfLengths({2})});
    const math::EmbeddingFunctor<Context> embed;
    const math::LookupPoolFunctor<Context> pool;
    Tensor out;
    device.ExpectError({"id 23"}, [&] { embed(device.context(), values, scales, ids, &out); });
    device.ExpectError({"id 23"}, [&] { pool(device.context(), values, scales, ids, &out); });
    device.ExpectError({"scales must"}, [&] { embed(device.context(), values, few, ids, &out); });
    device.ExpectError({"scales must"}, [&] { pool(device.context(), values, few, ids, &out); });
  });
}

}  // namespace
}  // namespace scull::test
