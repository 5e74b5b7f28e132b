#include "paddle/fluid/operators/math/selected_rows_functor.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// The shape is height x rows x width.
SelectedRows RandomRows(const Shape& shape) {
  return {shape[0], RandomTensor({shape[1]}, DataType::kInt64, 0, static_cast<double>(shape[0])),
          RandomTensor({shape[1], shape[2]})};
}

void Merge(State& state, const Shape& shape) {
  const SelectedRows x = RandomRows(shape);
  SelectedRows out;
  const math::MergeAddFunctor<Context> merge;
  merge(context(), x, &out);
  Measure(state, {.bytes = x.value.bytes() + out.value.bytes()},
          [&] { merge(context(), x, &out); });
}

void AddToTensor(State& state, const Shape& shape) {
  const SelectedRows x = RandomRows(shape);
  Tensor dense = RandomTensor({shape[0], shape[2]});
  const math::SelectedRowsAddToTensorFunctor<Context> add;
  Measure(state, {.bytes = 3 * x.value.bytes()}, [&] { add(context(), x, &dense); });
}

const Benchmark kMerge(
    "merge_add", Merge,
    {{1000, 16384, 128}, {100000, 16384, 128}, {1000000000, 16384, 128}, {1000000, 262144, 16}});
const Benchmark kAddToTensor("selected_rows_add_to_tensor", AddToTensor,
                             {{100000, 16384, 128}, {1000000, 65536, 16}});

}  // namespace
}  // namespace scull::bench
