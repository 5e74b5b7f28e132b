// Internal: what the devices share of layer_norm.
#pragma once

#include "paddle/fluid/operators/math/detail/optional_data.h"
#include "paddle/fluid/operators/math/layer_norm.h"

namespace scull::math::detail {

// Packed rows of elements T. All but x may be null.
template <typename T>
struct NormRows {
  int64_t count;
  int64_t width;
  double epsilon;
  const T* x;
  const T* residual;
  const T* scale;
  const T* bias;
};

// A checked call's inputs.
struct NormInputs {
  template <typename T>
  NormRows<T> As() const {
    return {rows,
            width,
            epsilon,
            x.data<T>(),
            DataOrNull<T>(operands.residual),
            DataOrNull<T>(operands.scale),
            DataOrNull<T>(operands.bias)};
  }

  int64_t rows;
  int64_t width;
  double epsilon;
  const Tensor& x;
  LayerNormOperands operands;
};

// `mean` and `variance` may be null.
void LayerNorm(const CpuContext& context, const NormInputs& in, Tensor* y, Tensor* mean,
               Tensor* variance);
void LayerNorm(const GpuContext& context, const NormInputs& in, Tensor* y, Tensor* mean,
               Tensor* variance);

// `scale_terms` gets dy times the normalized rows, as float32 for halves. Either may be null.
void LayerNormGrad(const CpuContext& context, const NormInputs& in, const Tensor& dy, Tensor* dx,
                   Tensor* scale_terms);
void LayerNormGrad(const GpuContext& context, const NormInputs& in, const Tensor& dy, Tensor* dx,
                   Tensor* scale_terms);

}  // namespace scull::math::detail
