// What the tests of the functors on picked_rows share.
#pragma once

#include <set>

#include "paddle/fluid/operators/math/picked_rows.h"
#include "tests/harness/device.h"

namespace scull::test {

struct Layer {
  static Layer Make(Random& random, DataType dtype, int64_t samples, int64_t rows, int64_t width) {
    return {random.Values(dtype, {samples, width}), random.Values(dtype, {rows, width}),
            random.Values(dtype, {rows, 1})};
  }

  double Logit(int64_t sample, int64_t row) const {
    double z = bias[row];
    for (int64_t f = 0; f < x.shape[1]; ++f) z += x(sample, f) * weight(row, f);
    return z;
  }

  Layer Gradients(const std::function<double()>& loss) {
    return {NumericGradient(x, loss), NumericGradient(weight, loss), NumericGradient(bias, loss)};
  }

  Array x;
  Array weight;
  Array bias;
};

inline Array RowsOf(const Array& dense, const std::set<int64_t>& rows) {
  Array picked(dense.dtype, {std::ssize(rows), dense.shape[1]});
  int64_t at = 0;
  for (const int64_t row : rows) {
    for (int64_t f = 0; f < dense.shape[1]; ++f) picked[at++] = dense(row, f);
  }
  return picked;
}

inline void ExpectSparse(Device& device, const SelectedRows& got, const Array& dense,
                         const std::set<int64_t>& rows, Bound bound) {
  EXPECT_EQ(got.height, dense.shape[0]);
  device.Expect(
      got.rows,
      {DataType::kInt64, {std::ssize(rows)}, std::vector<double>(rows.begin(), rows.end())});
  device.Expect(got.value, RowsOf(dense, rows), bound);
}

// Asks `differentiate` for the dense gradients, and then for the sparse one alone.
inline void ExpectLayerGradients(Device& device, const Layer& want, const std::set<int64_t>& rows,
                                 const std::function<void(math::LayerGradients)>& differentiate) {
  Tensor dx = device.Output(want.x, /*gap=*/3);
  Tensor dweight = device.Output(want.weight, /*gap=*/1);
  Tensor dbias = device.Output(want.bias);
  differentiate({.x = &dx, .weight = &dweight, .bias = &dbias});
  device.Expect(dx, want.x, kGradientBound);
  device.Expect(dweight, want.weight, kGradientBound);
  device.Expect(dbias, want.bias, kGradientBound);
  SelectedRows sparse;
  differentiate({.sparse_weight = &sparse});
  ExpectSparse(device, sparse, want.weight, rows, kGradientBound);
}

}  // namespace scull::test
