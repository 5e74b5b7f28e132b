#include "paddle/fluid/operators/math/detail/embedding.h"
#include "paddle/fluid/operators/math/detail/item_loop_gpu.h"
#include "paddle/fluid/operators/math/detail/sample_logits.h"

namespace scull::math::detail {
namespace {

// Where each sample's logit is in the flat matrix, or `none` for a bad one.
struct LocateSamples {
  static constexpr const char* kMessage = kBadSampleMessage;

  __device__ Fault operator()(Item item) const {
    const auto [row, column, i] = item;
    const int64_t k = samples[row][column];
    const bool bad = k < 0 || k >= classes;
    places[i] = bad ? none : row * classes + k;
    return {bad, k, row, classes};
  }

  Matrix<const int64_t> samples;
  int64_t classes;
  int64_t none;
  int64_t* places;
};

}  // namespace

SCULL_INSTANTIATE_ITEM_LOOP(GatherLogits<float>);
SCULL_INSTANTIATE_ITEM_LOOP(GatherLogits<double>);

// It is the gradient of a look-up in a table of one column.
void ScatterLogits(const GpuContext& context, const Tensor& samples, const Tensor& dout,
                   Tensor* dlogits) {
  Scratch scratch(context);
  const int64_t count = samples.numel();
  const int64_t none = dlogits->numel();
  int64_t* const places = scratch.Take<int64_t>(count);
  ForEachItem(context, {samples.dim(0), samples.dim(1)}, 1,
              LocateSamples{samples.matrix<int64_t>(), dlogits->dim(1), none, places});
  Tensor table = dlogits->Reshape({dlogits->numel(), 1});
  SumById(context, none, Tensor::Borrow(places, {count}, context.place()), dout.Reshape({count, 1}),
          &table);
}

}  // namespace scull::math::detail
