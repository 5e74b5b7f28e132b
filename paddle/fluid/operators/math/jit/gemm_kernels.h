// Internal: the microkernels of our GEMM.
#pragma once

#include <cstdint>

#include "paddle/fluid/operators/math/activation_functions.h"
#include "paddle/fluid/operators/math/detail/packed_weight.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

// Sums are taken this many terms at a time, so that a tile's rows of a stay in the first-level
// cache. It is a constant because it decides their order.
inline constexpr int64_t kBlockDepth = 512;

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
struct GemmKernels {
  // On the calling thread.
  void (*multiply)(const Product<T>& product);
  // What a product with the identity would give: y = x + bias, padded to whole vectors as the bias
  // is. The bias may be null.
  void (*pad_and_add)(const T* x, const T* bias, T* y, int64_t count);
  // The width of a panel, and the most rows that a register tile has.
  int64_t lanes;
  int64_t tile_rows;

  static const GemmKernels& For(Isa isa);
};

}  // namespace scull::math::jit
