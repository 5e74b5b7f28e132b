#include "paddle/fluid/operators/math/batch_norm_training.h"

#include <algorithm>

#include "paddle/fluid/operators/math/detail/axis_sum.h"
#include "paddle/fluid/operators/math/detail/batch_norm_training.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/optional_data.h"
#include "paddle/fluid/operators/math/jit/batch_norm_training_kernels.h"

namespace scull::math {
namespace {

using detail::ChannelLayout;
using detail::ChannelSums;
using detail::DataOrNull;

template <typename T, typename Context>
const ChannelSums* SumChannels(const Context& context, ChannelLayout layout, const T* x,
                               const T* dy, Scratch& scratch) {
  const detail::ChannelPieces pieces = {layout};
  const int64_t count = pieces.per_channel();
  const int64_t width =
      layout.channels * static_cast<int64_t>(sizeof(ChannelSums) / sizeof(double));
  auto* const partial = scratch.Take<ChannelSums>(count * layout.channels);
  auto* const sums = scratch.Take<ChannelSums>(layout.channels);
  detail::SumPieces(context, pieces, x, dy, partial);
  Tensor total = Tensor::Borrow(sums, DataType::kFloat64, {width}, context.place());
  detail::SumAxis(context, {.count = count, .inner = width},
                  Tensor::Borrow(partial, DataType::kFloat64, {count, width}, context.place()),
                  &total);
  return sums;
}

// One pass to sum and one to map, in either direction. `settle` has the results that are wanted.
template <typename T, typename Context>
void Run(const Context& context, detail::SettleChannel<T> settle, const Tensor& x,
         const BatchNormParameters& parameters, const Tensor* dy, Tensor* out) {
  const ChannelLayout layout = settle.layout;
  if (layout.channels == 0) return;
  Scratch scratch(context);
  const auto take = [&](T*& data) {
    data = scratch.Take<T>(layout.channels);
    return Tensor::Borrow(data, {layout.channels}, context.place());
  };
  const Tensor center = take(settle.center), gain = take(settle.gain), shift = take(settle.shift);
  const Tensor slope = dy != nullptr ? take(settle.slope) : Tensor();
  settle.x = x.data<T>();
  settle.scale = DataOrNull<T>(parameters.scale);
  settle.bias = DataOrNull<T>(parameters.bias);
  settle.old_mean = DataOrNull<T>(parameters.mean);
  settle.old_variance = DataOrNull<T>(parameters.variance);
  settle.sums = SumChannels(context, layout, settle.x, DataOrNull<T>(dy), scratch);
  detail::ForEachItem(context, {layout.channels}, detail::kTranscendentalCost, settle);
  if (out == nullptr || x.numel() == 0) return;
  detail::Standardize(context, layout, /*epsilon=*/0, x,
                      {.mean = &center, .scale = &gain, .bias = &shift},
                      {dy, dy != nullptr ? &slope : nullptr}, out);
}

}  // namespace

template <typename Context>
void BatchNormTrainingFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                                   const BatchNormParameters& parameters, Tensor* y,
                                                   const BatchStatistics& statistics) const {
  SCULL_ENFORCE(momentum_ >= 0 && momentum_ <= 1,
                "batch_norm: the momentum must be from 0 to 1, got {}", momentum_);
  ArgumentCheck check(context, "batch_norm");
  const ChannelLayout layout = detail::CheckBatchNormInputs(check, options_, x, parameters);
  check.Input("x", x).Float();
  check.Output("y", y, x.dtype(), x.shape(), {.lod = x.lod(), .in_place = {&x}});
  check.OptionalOutput("the batch's mean", statistics.mean, x.dtype(), {layout.channels});
  check.OptionalOutput("inverse_deviation", statistics.inverse_deviation, x.dtype(),
                       {layout.channels});
  const auto running = [&](const char* name, Tensor* updated, const Tensor* old) {
    if (updated == nullptr) return;
    SCULL_ENFORCE(old != nullptr, "batch_norm: {} needs the value so far", name);
    check.Output(name, updated, x.dtype(), old->shape(), {.in_place = {old}});
  };
  running("running_mean", statistics.running_mean, parameters.mean);
  running("running_variance", statistics.running_variance, parameters.variance);
  VisitFloat(x.dtype(), [&]<typename T>() {
    Run<T>(context,
           {.layout = layout,
            .epsilon = options_.epsilon,
            .momentum = momentum_,
            .batch_mean = DataOrNull<T>(statistics.mean),
            .inverse_deviation = DataOrNull<T>(statistics.inverse_deviation),
            .new_mean = DataOrNull<T>(statistics.running_mean),
            .new_variance = DataOrNull<T>(statistics.running_variance)},
           x, parameters, nullptr, y);
  });
}

template <typename Context>
void BatchNormTrainingGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                                       const BatchNormParameters& parameters,
                                                       const Tensor& dy,
                                                       const BatchNormGradients& gradients) const {
  ArgumentCheck check(context, "batch_norm_grad");
  const ChannelLayout layout = detail::CheckBatchNormInputs(check, options_, x, parameters);
  check.Input("x", x).Float();
  detail::CheckBatchNormGradients(check, layout, x, parameters, dy, gradients);
  VisitFloat(x.dtype(), [&]<typename T>() {
    Run<T>(context,
           {.layout = layout,
            .epsilon = options_.epsilon,
            .d_scale = DataOrNull<T>(gradients.scale),
            .d_bias = DataOrNull<T>(gradients.bias)},
           x, parameters, &dy, gradients.x);
  });
}

template <typename T>
void detail::SumPieces(const CpuContext& context, ChannelPieces pieces, const T* x, const T* dy,
                       ChannelSums* sums) {
  const auto& kernels = jit::Get<jit::BatchNormTrainingKernels<T>>(context);
  const int64_t channels = pieces.channels;
  if (pieces.inner == 1) {
    const int64_t cost = ChannelPieces::kRows * channels;
    return context.ParallelFor(pieces.per_channel(), cost, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        kernels.sum_rows(pieces.At(i, 0), x, dy, sums + i * channels);
      }
    });
  }
  const int64_t cost = std::min(pieces.inner, ChannelPieces::kColumns);
  context.ParallelFor(pieces.per_channel() * channels, cost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      const int64_t c = i % channels;
      sums[i] = kernels.sum_run(pieces.At(i / channels, c), x[c * pieces.inner], x, dy);
    }
  });
}

SCULL_INSTANTIATE_FUNCTOR(BatchNormTrainingFunctor);
SCULL_INSTANTIATE_FUNCTOR(BatchNormTrainingGradFunctor);

}  // namespace scull::math
