#include "paddle/fluid/operators/math/selected_rows_functor.h"

#include <array>
#include <map>

#include "tests/harness/device.h"
#include "tests/operators/math/pointwise_reference.h"

namespace scull::test {
namespace {

using math::RowUpdate;
using MergeAdd = math::MergeAddFunctor<Context>;
using Update = math::UpdateToTensorFunctor<Context>;

struct Sparse {
  SelectedRows On(const Device& device, int64_t gap = 0) const {
    return {height, device.Input(rows), device.Input(value, gap)};
  }

  int64_t height;
  Array rows;
  Array value;
};

// Small whole numbers, whose sums are exact in any order.
Array Whole(Random& random, DataType dtype, const Shape& shape, double low = -2, double high = 3) {
  return {dtype, shape, random.Values(DataType::kInt32, shape, low, high).values};
}

Sparse RandomSparse(Random& random, DataType dtype, int64_t height, int64_t count, int64_t width) {
  return {height, random.Values(DataType::kInt64, {count}, 0, static_cast<double>(height)),
          Whole(random, dtype, {count, width})};
}

Sparse Joined(Sparse x, const Sparse& y) {
  x.rows.values.insert(x.rows.values.end(), y.rows.values.begin(), y.rows.values.end());
  x.value.values.insert(x.value.values.end(), y.value.values.begin(), y.value.values.end());
  x.rows.shape[0] = x.value.shape[0] = x.rows.size();
  return x;
}

Sparse Merged(const Sparse& x, double padding_idx = -1) {
  const int64_t width = x.value.shape.back();
  std::map<double, std::vector<int64_t>> positions;
  for (int64_t i = 0; i < x.rows.size(); ++i) positions[x.rows[i]].push_back(i);
  positions.erase(padding_idx);
  Sparse merged = {x.height, Array(DataType::kInt64, {std::ssize(positions)}),
                   Array(x.value.dtype, {std::ssize(positions), width})};
  for (int64_t i = 0; const auto& [row, group] : positions) {
    for (const int64_t position : group) {
      for (int64_t j = 0; j < width; ++j) merged.value(i, j) += x.value(position, j);
    }
    merged.rows[i++] = row;
  }
  return merged;
}

Array Updated(Array dense, const Sparse& x, RowUpdate update) {
  const Sparse merged = Merged(x);
  for (int64_t i = 0; i < merged.rows.size(); ++i) {
    for (int64_t j = 0; j < dense.shape.back(); ++j) {
      double& d = dense(static_cast<int64_t>(merged.rows[i]), j);
      const double s = merged.value(i, j);
      d = std::array{s, d + s, d - s, s - d, d * s, d / s, s / d}[static_cast<int>(update)];
    }
  }
  return dense;
}

void Expect(Device& device, const SelectedRows& got, const Sparse& want, Bound bound = {}) {
  EXPECT_EQ(got.height, want.height);
  device.Expect(got.rows, want.rows);
  device.Expect(got.value, want.value, bound);
}

TEST(SelectedRows, AddingConcatenates) {
  Random random;
  for (const DataType dtype : NumberTypes()) {
    const Sparse x = RandomSparse(random, dtype, 9, 5, 19);
    const Sparse y = RandomSparse(random, dtype, 9, dtype == DataType::kInt32 ? 0 : 1, 19);
    OnEveryDevice([&](Device& device) {
      const Context& context = device.context();
      const SelectedRows a = x.On(device, 3);
      const SelectedRows b = y.On(device);
      SelectedRows out;
      math::SelectedRowsSumToFunctor<Context>()(context, std::array{&a, &b, &a}, &out);
      Expect(device, out, Joined(Joined(x, y), x));
      math::SelectedRowsAddFunctor<Context>()(context, a, b, &out);
      Expect(device, out, Joined(x, y));
      math::SelectedRowsAddToFunctor<Context>()(context, b, 0, &out);
      math::SelectedRowsAddToFunctor<Context>()(context, a, y.rows.size(), &out);
      Expect(device, out, Joined(y, x));
    });
  }
}

TEST(SelectedRows, MergingSumsDuplicatesAtAnyHeight) {
  Random random;
  const Shape cases[] = {{0, 0, 3},
                         {5, 1, 1},
                         {4, 6, 0},
                         {7, 40, 17},
                         {2, 300, 3},
                         {3000, 400, 8},
                         {int64_t{1} << 50, 300, 2}};  // height, count, width
  for (const DataType dtype : NumberTypes()) {
    for (const Shape& c : cases) {
      const Sparse x = RandomSparse(random, dtype, c[0], c[1], c[2]);
      OnEveryDevice([&](Device& device) {
        SelectedRows out;
        MergeAdd()(device.context(), x.On(device, c[2] % 2), &out);
        Expect(device, out, Merged(x));
      });
    }
  }
}

TEST(SelectedRows, AFrequentRowKeepsItsAccuracy) {
  Random random;
  Sparse x = RandomSparse(random, DataType::kFloat32, 2, 20000, 1);
  x.value = random.Values(x.value.dtype, x.value.shape, 1, 2);
  OnEveryDevice([&](Device& device) {
    SelectedRows out;
    MergeAdd()(device.context(), x.On(device), &out);
    Expect(device, out, Merged(x), {.relative = 4});
  });
}

TEST(SelectedRows, AverageDividesByTheNumberOfTerms) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    const Sparse x = RandomSparse(random, dtype, 12, 9, 5);
    const Sparse y = RandomSparse(random, dtype, 12, 4, 5);
    Sparse want = Merged(Joined(x, y));
    for (double& value : want.value.values) value /= 3;
    OnEveryDevice([&](Device& device) {
      const SelectedRows a = x.On(device);
      const SelectedRows b = y.On(device, 2);
      const SelectedRows none = RandomSparse(random, dtype, 12, 0, 5).On(device);
      SelectedRows out;
      math::MergeAverageFunctor<Context>()(device.context(), std::array{&a, &none, &b}, &out);
      Expect(device, out, want, {.relative = 1});
    });
  }
}

TEST(SelectedRows, UpdatesEachListedRowOnce) {
  Random random;
  for (const DataType dtype : NumberTypes()) {
    const Sparse x = RandomSparse(random, dtype, 30, 40, 19);
    const Array dense = Whole(random, dtype, {30, 19}, 1, 9);
    const RowUpdate last = IsFloat(dtype) ? RowUpdate::kDivideInto : RowUpdate::kMultiply;
    for (int i = 0; i <= static_cast<int>(last); ++i) {
      const auto update = static_cast<RowUpdate>(i);
      OnEveryDevice([&](Device& device) {
        Tensor got = device.Input(dense, i % 2);
        Update{update}(device.context(), x.On(device), &got);
        device.Expect(got, Updated(dense, x, update),
                      {.relative = update >= RowUpdate::kDivide ? 0.5 : 0});
      });
    }
  }
}

TEST(SelectedRows, AddsToATensorOrACopyOfIt) {
  Random random;
  for (const int64_t count : {0, 8}) {
    const Sparse x = RandomSparse(random, DataType::kFloat32, 6, count, 4);
    Array dense = Whole(random, DataType::kFloat32, {6, 4});
    dense.lod = LodOfLengths({2, 4});
    const Array want = Updated(dense, x, RowUpdate::kAdd);
    OnEveryDevice([&](Device& device) {
      Tensor total = device.Input(dense, 1);
      Tensor out = device.Output(want);
      math::SelectedRowsAddTensorFunctor<Context>()(device.context(), x.On(device), total, &out);
      device.Expect(out, want);
      math::SelectedRowsAddToTensorFunctor<Context>()(device.context(), x.On(device), &total);
      device.Expect(total, want);
    });
  }
}

TEST(SelectedRows, EmbeddingGradientLeavesOutThePaddingId) {
  Random random;
  for (const int64_t height : {1, 6}) {
    const Sparse x = RandomSparse(random, DataType::kFloat32, height, 70, 5);
    for (const DataType id_type : {DataType::kInt32, DataType::kInt64}) {
      OnEveryDevice([&](Device& device) {
        SelectedRows dtable;
        math::SparseEmbeddingGradFunctor<Context>({.padding_idx = 0})(
            device.context(), device.Output({x.value.dtype, {height, 5}}),
            device.Input({id_type, {7, 10}, x.rows.values}),
            device.Input(x.value).Reshape({7, 10, 5}), &dtable);
        Expect(device, dtable, Merged(x, 0));
      });
    }
  }
}

TEST(SelectedRows, RejectsBadArguments) {
  const Array value(DataType::kInt32, {2, 3});
  OnEveryDevice([&](Device& device) {
    const Context& context = device.context();
    const auto make = [&](int64_t height, double row) {
      return Sparse{height, {DataType::kInt64, {2}, std::vector{0.0, row}}, value}.On(device);
    };
    SelectedRows x = make(4, 1);
    SelectedRows out;
    Tensor dense = device.Input({value.dtype, {4, 3}});
    device.ExpectError({"row 4 at position 1", "height of 4"},
                       [&] { MergeAdd()(context, make(4, 4), &out); });
    device.ExpectError({"row -1 at position 1"},
                       [&] { Update{RowUpdate::kAssign}(context, make(4, -1), &dense); });
    device.ExpectError({"dense must have shape [5, 3]"},
                       [&] { Update{RowUpdate::kAdd}(context, make(5, 1), &dense); });
    device.ExpectError({"only floats"}, [&] { Update{RowUpdate::kDivide}(context, x, &dense); });
    device.ExpectError({"heights must agree, got 4 and 5"}, [&] {
      math::SelectedRowsAddFunctor<Context>()(context, x, make(5, 1), &out);
    });
    device.ExpectError({"2 rows do not fit at offset 1"}, [&] {
      math::SelectedRowsAddToFunctor<Context>()(context, make(4, 1), 1, &x);
    });
    device.ExpectError({"must not overlap"}, [&] { MergeAdd()(context, x, &x); });
  });
}

}  // namespace
}  // namespace scull::test
