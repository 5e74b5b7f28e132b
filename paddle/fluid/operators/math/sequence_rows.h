// Public: repeating, joining and reversing the rows of sequences, and masks from their lengths.
//
// Here a row is everything at one index of dimension 0. Rows may have any type, and are copied bit
// for bit. Tensors are contiguous, and an output must not overlap an input. There may be empty
// sequences, or none.
#pragma once

#include <span>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

struct SequenceExpandOptions {
  int level = -1;  // of the reference; -1 is its last
  // Repeats single rows, whatever x's LoD is, so that they fill the sequences of a reference of one
  // level. The output takes that LoD.
  bool as_reference = false;
};

// Repeats unit i of x as many times as sequence i of the reference's level has items, which may be
// 0. A level with no sequences at all copies x.
//
//   x    [T, ...]. With one level of LoD its units are its sequences, and with none its rows.
//   out  has a sequence for each copy of a sequence, and no LoD if the units are rows
template <typename Context>
class SequenceExpandFunctor {
 public:
  explicit SequenceExpandFunctor(const SequenceExpandOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Lod& reference, Tensor* out) const;

 private:
  SequenceExpandOptions options_;
};

// Each row of dx is the sum of dout over its copies, with the types and the accuracy of
// GatherGradFunctor. x gives only its type, shape and LoD, which dx takes.
template <typename Context>
class SequenceExpandGradFunctor {
 public:
  explicit SequenceExpandGradFunctor(const SequenceExpandOptions& options = {})
      : options_(options) {}

  void operator()(const Context& context, const Tensor& x, const Lod& reference, const Tensor& dout,
                  Tensor* dx) const;

 private:
  SequenceExpandOptions options_;
};

// Sequence i of `out` is sequence i of each part in turn.
//
//   parts  one or more, with rows of one type and shape, and one level of equally many sequences
template <typename Context>
class SequenceConcatFunctor {
 public:
  void operator()(const Context& context, std::span<const Tensor* const> parts, Tensor* out) const;
};

// Deals the rows of dout back out. The parts give only their types, shapes and LoDs, which `dparts`
// take. A null pointer among those skips its part.
template <typename Context>
class SequenceConcatGradFunctor {
 public:
  void operator()(const Context& context, std::span<const Tensor* const> parts, const Tensor& dout,
                  std::span<Tensor* const> dparts) const;
};

// y = x with the rows of each sequence in reverse order. x has one level of LoD, which y takes. It
// is its own gradient.
template <typename Context>
class SequenceReverseFunctor {
 public:
  void operator()(const Context& context, const Tensor& x, Tensor* y) const;
};

struct SequenceMaskOptions {
  // It may cut lengths short. -1 means the largest length, for which a GPU is waited for.
  int64_t width = -1;
  DataType dtype = DataType::kInt64;  // any
};

// mask[..., j] = 1 if j < lengths[...], and else 0.
//
//   lengths  any shape, int32 or int64
//   mask     that shape and then the width, without a LoD
template <typename Context>
class SequenceMaskFunctor {
 public:
  explicit SequenceMaskFunctor(const SequenceMaskOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& lengths, Tensor* mask) const;

 private:
  SequenceMaskOptions options_;
};

}  // namespace scull::math
