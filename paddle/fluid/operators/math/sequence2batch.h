// Public: regroups the rows of sequences by time step, as recurrent cells consume them, and back.
//
// Sequences are ranked by decreasing length, equal ones in their original order. Step t of the
// batch holds row t of each sequence that is longer than t, by rank. For lengths {2, 0, 3}:
//
//   x       a0 a1 | | c0 c1 c2
//   batch   c0 a0 | c1 a1 | c2        or reversed:  c2 a1 | c1 a0 | c0
//
// Here a row is everything at one index of dimension 0. Elements may have any type, and are copied
// bit for bit. The rows of a matrix may lie apart. An output must not overlap an input. There may
// be empty sequences, or none.
#pragma once

#include <span>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct BatchOptions {
  bool reverse = false;  // each sequence from its last row to its first
};

//   x       [T, ...] with a LoD, whose last level gives the sequences
//   batch   [T, ...]; its LoD has one level, which groups the rows into steps
//
// Its gradient is Batch2LodTensorFunctor.
template <typename Context>
class LodTensor2BatchFunctor {
 public:
  explicit LodTensor2BatchFunctor(const BatchOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, Tensor* batch) const;

 private:
  BatchOptions options_;
};

// The inverse of LodTensor2BatchFunctor, which is also its gradient. `lod` is that of the
// sequences, and x takes it; the batch's own is not read.
template <typename Context>
class Batch2LodTensorFunctor {
 public:
  explicit Batch2LodTensorFunctor(const BatchOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& batch, const Lod& lod, Tensor* x) const;

 private:
  BatchOptions options_;
};

// The sequence at each rank: int64 [S], on the host. Gathering by it puts initial states, one for
// each sequence, in the order of the batch.
Tensor BatchOrder(const DeviceContext& context, const Lod& lod);

enum class RowCopy {
  kGather,   // out[i] = x[index[i]]. out becomes [index.size(), ...], without a LoD.
  kScatter,  // out[index[i]] = x[i]. out must have its shape; it keeps its other rows and its LoD.
};

// `index` is on the host. One that is out of range, or that a scatter repeats, is an error, and
// nothing is written. For distinct indices, a scatter into zeros is the gather's gradient.
template <typename Context>
class CopyMatrixRowsFunctor {
 public:
  explicit CopyMatrixRowsFunctor(RowCopy direction) : direction_(direction) {}

  void operator()(const Context& context, const Tensor& x, std::span<const int64_t> index,
                  Tensor* out) const;

 private:
  RowCopy direction_;
};

}  // namespace scull::math
