// Public: arithmetic on SelectedRows, and the sparse gradient of a table look-up.
//
// Values are float32, float64, int32 or int64, and on a GPU float16 or bfloat16, which it adds in
// float32. Those of inputs, and dense matrices, may be strided. The arguments of a call have one
// height, width and type, and may have no rows. An output must not overlap an input unless it says
// so.
//
// Merging and updating reject a row outside [0, height), with its position. A GPU reports that at
// the next wait; either way the output is then unspecified. They add the duplicates of a row in
// pieces, in an order that depends on the row numbers alone, so a frequent row loses little
// accuracy and every run gives the same bits. Their cost does not grow with the height.
#pragma once

#include <span>

#include "paddle/fluid/framework/selected_rows.h"
#include "paddle/fluid/operators/math/embedding.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::math {

// One or more.
using SelectedRowsList = std::span<const SelectedRows* const>;

// out = x + y, as the rows of x and then those of y. Nothing is merged.
template <typename Context>
class SelectedRowsAddFunctor {
 public:
  void operator()(const Context& context, const SelectedRows& x, const SelectedRows& y,
                  SelectedRows* out) const;
};

// The same for any number of terms.
template <typename Context>
class SelectedRowsSumToFunctor {
 public:
  void operator()(const Context& context, SelectedRowsList terms, SelectedRows* out) const;
};

// One step of that: writes x over the entries of `total` from `offset` on, which must exist.
template <typename Context>
class SelectedRowsAddToFunctor {
 public:
  void operator()(const Context& context, const SelectedRows& x, int64_t offset,
                  SelectedRows* total) const;
};

// out = the sum of the terms, with each row once and in ascending order. A GPU waits for the number
// of rows.
template <typename Context>
class MergeAddFunctor {
 public:
  void operator()(const Context& context, SelectedRowsList terms, SelectedRows* out) const;
  void operator()(const Context& context, const SelectedRows& x, SelectedRows* out) const {
    const SelectedRows* const terms[] = {&x};
    (*this)(context, terms, out);
  }
};

// The same divided by the number of terms, however many of them have the row. For floats.
template <typename Context>
class MergeAverageFunctor {
 public:
  void operator()(const Context& context, SelectedRowsList terms, SelectedRows* out) const;
};

// What a dense row d becomes, given the sparse row s. The last two are for floats.
enum class RowUpdate {
  kAssign,        // s
  kAdd,           // d + s
  kSubtract,      // d - s
  kSubtractFrom,  // s - d
  kMultiply,      // d s
  kDivide,        // d / s
  kDivideInto,    // s / d
};

// Updates each row of `dense`, [height, width], that x lists: once, by the sum of its duplicates.
template <typename Context>
class UpdateToTensorFunctor {
 public:
  explicit UpdateToTensorFunctor(RowUpdate update) : update_(update) {}

  void operator()(const Context& context, const SelectedRows& x, Tensor* dense) const;

 private:
  RowUpdate update_;
};

// dense += x.
template <typename Context>
class SelectedRowsAddToTensorFunctor : public UpdateToTensorFunctor<Context> {
 public:
  SelectedRowsAddToTensorFunctor() : UpdateToTensorFunctor<Context>(RowUpdate::kAdd) {}
};

// out = x + dense. It takes the LoD of `dense`, and may be `dense`.
template <typename Context>
class SelectedRowsAddTensorFunctor {
 public:
  void operator()(const Context& context, const SelectedRows& x, const Tensor& dense,
                  Tensor* out) const;
};

// EmbeddingGradFunctor's result, as merged rows: one for each id that occurs, but the padding id.
template <typename Context>
class SparseEmbeddingGradFunctor {
 public:
  explicit SparseEmbeddingGradFunctor(const EmbeddingOptions& options = {}) : options_(options) {}

  void operator()(const Context& context, const Tensor& table, const Tensor& ids,
                  const Tensor& dout, SelectedRows* dtable) const;

 private:
  EmbeddingOptions options_;
};

}  // namespace scull::math
