// Internal: the microkernels of our GEMM.
#pragma once

#include <cstdint>

#include "paddle/fluid/operators/math/activation_functions.h"
#include "paddle/fluid/operators/math/detail/packed_weight.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// c = activation(a b + addend).
//
// Each element is summed in one fixed order, whichever tile it falls in. So a row's result does not
// depend on the other rows, or on how a caller cuts up the work.
template <typename T>
struct Product {
  Matrix<const T> a;
  detail::Panels<const T> b;
  Matrix<T> c;
  // Absent if its data is null. It may be c; with a stride of 0 it is a bias.
  Matrix<const T> addend;
  Activation activation = Activation::kIdentity;
  // If set, row i of c comes from row a_rows[i] of a.
  const int64_t* a_rows = nullptr;
};

template <typename T>
struct ProductKernel {
  // On the calling thread.
  void (*multiply)(const Product<T>& product);
  // The most rows that a register tile has, and the most terms that it sums in one pass.
  int64_t tile_rows;
  int64_t block_depth;
};

template <typename T>
struct GemmKernels {
  ProductKernel<T> product;
  // What a product with the identity would give: y = x + bias, padded to whole vectors as the bias
  // is. The bias may be null.
  void (*pad_and_add)(const T* x, const T* bias, T* y, int64_t count);
  // Copies `rows` to the first rows of the panels, and pads the last panel with zeros.
  void (*pack)(Matrix<const T> rows, detail::Panels<T> panels);
  int64_t lanes;  // the width of a panel

  static const GemmKernels& For(Isa isa);
};

// For quantised panels: see detail/int8_layout.h.
struct Int8GemmKernels {
  ProductKernel<float> product;

  static const Int8GemmKernels& For(Isa isa);
};

}  // namespace scull::math::jit
