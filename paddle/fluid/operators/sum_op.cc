#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/elementwise.h"
#include "paddle/fluid/operators/math/math_function.h"
#include "paddle/fluid/operators/math/selected_rows_functor.h"

namespace scull::operators {
namespace {

template <typename Context>
void SetToZeros(const Context& context, DataType dtype, const Shape& shape, Tensor* out) {
  out->Resize(context, dtype, shape);
  math::SetConstantFunctor<Context>{0}(context, out);
}

// Adds tensors and SelectedRows. The output is of the kind that the graph gives it: a tensor with
// the LoD of the first dense term, or, if all terms are sparse, it may be their merged rows.
template <typename Context>
class SumOp {
 public:
  SumOp(const Context& /*context*/, OpBuilder& op) {
    for (const AnyInput term : op.AnyIns("X")) {
      CheckKind("X", term.kind);
      (term.kind == ValueKind::kTensor ? dense_ : sparse_).push_back(term);
    }
    const std::vector<AnyOutput> outputs = op.AnyOuts("Out");
    SCULL_ENFORCE(!dense_.empty() || !sparse_.empty(), "the input X is missing");
    SCULL_ENFORCE(outputs.size() == 1, "the output Out must name one variable");
    out_ = outputs[0];
    CheckKind("Out", out_.kind);
    SCULL_ENFORCE(dense_.empty() || out_.kind == ValueKind::kTensor,
                  "Out must be a dense tensor, since one of X is");
  }

  void Run(const Context& context, const Frame& frame) const {
    if (out_.kind == ValueKind::kTensor) return SumToDense(context, frame, frame.Get<Tensor>(out_));
    Scratch scratch(context);
    const auto terms = scratch.TakeHost<const SelectedRows*>(std::ssize(sparse_));
    for (size_t i = 0; i < terms.size(); ++i) terms[i] = &frame.Get<SelectedRows>(sparse_[i]);
    math::MergeAddFunctor<Context>()(context, terms, frame.Get<SelectedRows>(out_));
  }

 private:
  static void CheckKind(const char* slot, ValueKind kind) {
    if (kind == ValueKind::kTensor || kind == ValueKind::kSelectedRows) return;
    Fail(ErrorCode::kUnsupported, "{} must hold dense tensors or selected rows", slot);
  }

  void SumToDense(const Context& context, const Frame& frame, Tensor* out) const {
    const Tensor* total = nullptr;
    for (const AnyInput input : dense_) {
      const Tensor& term = frame.Get<Tensor>(input);
      if (total == nullptr) {
        total = &term;
        continue;
      }
      SCULL_ENFORCE(term.shape() == total->shape(), "all of X must have one shape, got {} and {}",
                    *total, term);
      math::AddFunctor<Context>()(context, *total, term, out);
      total = out;
    }
    for (const AnyInput input : sparse_) {
      const SelectedRows& term = frame.Get<SelectedRows>(input);
      if (total == nullptr) {
        SetToZeros(context, term.value.dtype(), {term.height, term.value.columns()}, out);
        total = out;
      }
      math::SelectedRowsAddTensorFunctor<Context>()(context, term, *total, out);
      total = out;
    }
    if (total != out) *out = frame.Get<Tensor>(dense_[0]);
  }

  std::vector<AnyInput> dense_;
  std::vector<AnyInput> sparse_;
  AnyOutput out_;
};

template <typename Context>
class SumGradOp {
 public:
  SumGradOp(const Context& /*context*/, OpBuilder& op)
      : dout_(op.In("Out@GRAD")), dterms_(op.Outs("X@GRAD")) {}

  void Run(const Context& /*context*/, const Frame& frame) const {
    for (const Output dterm : dterms_) *frame[dterm] = frame[dout_];
  }

 private:
  Input dout_;
  std::vector<Output> dterms_;
};

// It is its own gradient.
template <typename Context>
class FillZerosLikeOp {
 public:
  FillZerosLikeOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), out_(op.Out(op.is_gradient() ? "X@GRAD" : "Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    SetToZeros(context, x.dtype(), x.shape(), frame[out_]);
    frame[out_]->set_lod(x.lod());
  }

 private:
  Input x_;
  Output out_;
};

template <typename Context>
class MergeSelectedRowsOp {
 public:
  MergeSelectedRowsOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X", ValueKind::kSelectedRows)), out_(op.Out("Out", ValueKind::kSelectedRows)) {}

  void Run(const Context& context, const Frame& frame) const {
    math::MergeAddFunctor<Context>()(context, frame.Get<SelectedRows>(x_),
                                     frame.Get<SelectedRows>(out_));
  }

 private:
  AnyInput x_;
  AnyOutput out_;
};

// The same as two tensors: Out has the values, and Rows the ascending rows.
template <typename Context>
class UnpackSelectedRowsOp {
 public:
  UnpackSelectedRowsOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X", ValueKind::kSelectedRows)), value_(op.Out("Out")), rows_(op.Out("Rows")) {}

  void Run(const Context& context, const Frame& frame) const {
    // Starting from the outputs makes it take its memory where they would.
    SelectedRows merged = {.rows = *frame[rows_], .value = *frame[value_]};
    math::MergeAddFunctor<Context>()(context, frame.Get<SelectedRows>(x_), &merged);
    *frame[rows_] = merged.rows;
    *frame[value_] = merged.value;
  }

 private:
  AnyInput x_;
  Output value_;
  Output rows_;
};

}  // namespace

void RegisterSumOp(Registry& registry) {
  registry.Add<SumOp>("sum");
  registry.AddGradient<SumGradOp>("sum");
  registry.Add<FillZerosLikeOp>("fill_zeros_like");
  registry.AddGradient<FillZerosLikeOp>("fill_zeros_like");
  registry.Add<MergeSelectedRowsOp>("merge_selected_rows");
  registry.Add<UnpackSelectedRowsOp>("unpack_selected_rows");
}

}  // namespace scull::operators
