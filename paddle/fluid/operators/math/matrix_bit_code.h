// Public: arithmetic along the paths from classes to the root of a binary tree.
#pragma once

#include "paddle/fluid/framework/selected_rows.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// A path for each of N samples: up to width() positions, each with a node and a bit. It is one of
// the two tables below, and shares the memory of their tensors.
class CodeTable {
 public:
  int64_t samples() const { return samples_; }
  int64_t width() const { return width_; }

  // 0 for a custom table.
  int64_t classes() const { return classes_; }
  // The labels, or a custom table's nodes.
  const Tensor& ids() const { return ids_; }
  // Only a custom table has them.
  const Tensor& bits() const { return bits_; }

 protected:
  CodeTable(int64_t classes, const Tensor& labels);
  CodeTable(const Tensor& nodes, const Tensor& bits);

 private:
  int64_t classes_ = 0;
  int64_t samples_ = 0;
  int64_t width_ = 0;
  Tensor ids_;
  Tensor bits_;
};

// The complete tree over K >= 2 classes, with K - 1 nodes and the root at 0. With c = label + K, a
// path has floor(log2 c) positions from the leaf up, and position j has the node (c >> (j + 1)) - 1
// and the bit (c >> j) & 1. `labels` has N int64 elements; one outside [0, K) is an error.
class SimpleCodeTable : public CodeTable {
 public:
  SimpleCodeTable(int64_t classes, const Tensor& labels) : CodeTable(classes, labels) {}
};

// Any tree. Both tensors are int64 [N, width]. A row's first negative node ends its path, and any
// bit but 0 is set.
class CustomCodeTable : public CodeTable {
 public:
  CustomCodeTable(const Tensor& nodes, const Tensor& bits) : CodeTable(nodes, bits) {}
};

// Each method works on the positions (i, j) that lie within a path, and neither reads nor changes
// the rest of t. A node for which the weight or the bias has no row is an error.
//
//   t                [N, width], float32 or float64
//   x, dx            [N, D], may be strided
//   weight, dweight  [nodes, D], may be strided
//   bias, dbias      one element for each node
//
// What is added to must exist already, and must not overlap another argument. NaN propagates. Sums
// have the usual error of a dot product, and the same bits in every run.
template <typename Context>
class MatrixBitCodeFunctor {
 public:
  explicit MatrixBitCodeFunctor(CodeTable table) : table_(std::move(table)) {}

  // t[i, j] += bias[node].
  void Add(const Context& context, const Tensor& bias, Tensor* t) const;
  // t[i, j] += weight[node] . x[i].
  void Mul(const Context& context, const Tensor& weight, const Tensor& x, Tensor* t) const;
  // t[i, j] -= bit.
  void Sub(const Context& context, Tensor* t) const;
  // sums[i] = scale times the sum of t[i, j] over the set bits. It becomes [N, 1].
  void Sum(const Context& context, const Tensor& t, double scale, Tensor* sums) const;

  // dbias[node] += t[i, j].
  void AddGrad(const Context& context, const Tensor& t, Tensor* dbias) const;
  // dweight[node] += t[i, j] x[i].
  void MulGradWeight(const Context& context, const Tensor& t, const Tensor& x,
                     Tensor* dweight) const;
  // The same from zero, as the ascending rows on any path. The caller sets dweight->height. A GPU
  // waits once, to learn their number.
  void MulGradWeight(const Context& context, const Tensor& t, const Tensor& x,
                     SelectedRows* dweight) const;
  // dx[i] += t[i, j] weight[node].
  void MulGradError(const Context& context, const Tensor& t, const Tensor& weight,
                    Tensor* dx) const;

 private:
  CodeTable table_;
};

}  // namespace scull::math
