#include "paddle/fluid/operators/math/sample_logits.h"

#include <algorithm>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/optional_data.h"
#include "paddle/fluid/operators/math/detail/sample_logits.h"

namespace scull::math {
namespace {

void CheckSamples(ArgumentCheck& check, const Tensor& logits, const Tensor& samples) {
  check.Input("logits", logits).Float().Rank(2);
  check.Input("samples", samples).Type(DataType::kInt64).Dims({logits.dim(0), -1});
}

}  // namespace

template <typename Context>
void SampleLogitsFunctor<Context>::operator()(const Context& context, const Tensor& logits,
                                              const Tensor& samples, const Tensor& probabilities,
                                              Tensor* out, Tensor* label_columns) const {
  const int64_t labels = options_.labels;
  ArgumentCheck check(context, "sample_logits");
  CheckSamples(check, logits, samples);
  SCULL_ENFORCE(labels >= 0 && labels <= samples.dim(1),
                "sample_logits: samples must start with {} labels, got {}", labels, samples);
  check.Input("probabilities", probabilities).Type(logits.dtype()).Dims(samples.shape());
  check.Output("out", out, logits.dtype(), samples.shape());
  check.OptionalOutput("label_columns", label_columns, DataType::kInt64, {logits.dim(0), labels});
  VisitFloat(logits.dtype(), [&]<typename T>() {
    detail::ForEachItem(context, {samples.dim(0), samples.dim(1)}, detail::kTranscendentalCost,
                        detail::GatherLogits<T>{
                            logits.matrix<T>(), samples.matrix<int64_t>(), probabilities.data<T>(),
                            labels, options_.remove_accidental_hits ? labels : 0, out->data<T>(),
                            detail::DataOrNull<int64_t>(label_columns)});
  });
}

template <typename Context>
void SampleLogitsGradFunctor<Context>::operator()(const Context& context, const Tensor& logits,
                                                  const Tensor& samples, const Tensor& dout,
                                                  Tensor* dlogits) const {
  ArgumentCheck check(context, "sample_logits_grad");
  CheckSamples(check, logits, samples);
  check.Input("dout", dout).Type(logits.dtype()).Dims(samples.shape());
  check.Output("dlogits", dlogits, logits.dtype(), logits.shape(), {.lod = logits.lod()});
  if (samples.numel() == 0 && dlogits->numel() == 0) return;
  detail::ScatterLogits(context, samples, dout, dlogits);
}

SCULL_INSTANTIATE_FUNCTOR(SampleLogitsFunctor);
SCULL_INSTANTIATE_FUNCTOR(SampleLogitsGradFunctor);

void detail::ScatterLogits(const CpuContext& context, const Tensor& samples, const Tensor& dout,
                           Tensor* dlogits) {
  const Matrix<const int64_t> classes = samples.matrix<int64_t>();
  VisitFloat(dout.dtype(), [&]<typename T>() {
    const Matrix<const T> from = dout.matrix<T>();
    const Matrix<T> to = dlogits->matrix<T>();
    ForEachItem(context, {to.rows}, to.columns + 4 * from.columns, [&](Item item) {
      const int64_t row = item.row;
      std::fill_n(to[row], to.columns, T{0});
      for (int64_t j = 0; j < from.columns; ++j) {
        const int64_t k = classes[row][j];
        SCULL_ENFORCE(k >= 0 && k < to.columns, kBadSampleMessage, k, row, to.columns);
        to[row][k] += from[row][j];
      }
    });
  });
}

}  // namespace scull::math
