#include <optional>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/fc.h"

namespace scull::operators {
namespace {

// The tensor as a matrix, whose rows are its first `row_dims` dimensions.
Tensor Flatten(const Tensor& tensor, int row_dims, std::string_view slot) {
  SCULL_ENFORCE(row_dims > 0 && row_dims < tensor.rank(),
                "{} must have more than its {} row dimension(s), and at least one; got {}", slot,
                row_dims, tensor);
  return tensor.Reshape(
      {tensor.shape().Product(0, row_dims), tensor.shape().Product(row_dims, tensor.rank())});
}

// mul and fc are one product under different names; fc adds a bias and an activation.
struct Spelling {
  const char* x;
  const char* weight;
  const char* x_row_dims;
};
constexpr Spelling kMul = {"X", "Y", "x_num_col_dims"};
constexpr Spelling kFc = {"Input", "W", "in_num_col_dims"};

math::Activation ActivationOf(const Attributes& attributes) {
  const auto name = attributes.Get<std::string>("activation_type", "");
  if (!name.empty() && name != "relu") {
    Fail(ErrorCode::kUnsupported, "activation_type must be empty or relu, got '{}'", name);
  }
  return math::ParseActivation(name);
}

template <typename Context>
class MulOp {
 public:
  MulOp(const Context& context, OpBuilder& op)
      : names_(op.type() == "fc" ? kFc : kMul),
        x_row_dims_(op.attributes().Get(names_.x_row_dims, 1)),
        weight_row_dims_(op.attributes().Get("y_num_col_dims", 1)),
        padding_(op.attributes().Get("padding_weights", false) ? 4 : 0),
        fc_({.activation = ActivationOf(op.attributes())}),
        x_(op.In(names_.x)),
        out_(op.Out("Out")) {
    const Tensor* weight =
        op.AllConstant({names_.weight, "Bias"}) ? op.Constant(names_.weight) : nullptr;
    if (weight != nullptr) {
      packed_.emplace(context, AsMatrix(*weight), op.Constant("Bias"));
      packed_columns_ = Columns(*weight);
    } else {
      weight_ = op.In(names_.weight);
      bias_ = op.OptionalIn("Bias");
    }
  }

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    const Tensor rows = Flatten(x, x_row_dims_, names_.x);
    const Tensor weight = packed_ ? Tensor() : AsMatrix(frame[weight_]);
    const Shape columns = packed_ ? packed_columns_ : Columns(frame[weight_]);

    Tensor* out = frame[out_];
    out->Resize(context, x.dtype(), x.shape().Slice(0, x_row_dims_).Append(columns));
    out->set_lod(x.lod());
    Tensor product = out->Reshape({rows.dim(0), columns.numel()});
    if (packed_) {
      fc_(context, rows, *packed_, &product);
    } else {
      fc_(context, rows, weight, frame[bias_], &product);
    }
  }

 private:
  Tensor AsMatrix(const Tensor& weight) const {
    const Tensor padded = Flatten(weight, weight_row_dims_, names_.weight);
    return padded.Slice(0, padded.dim(0) - padding_).Columns(0, padded.dim(1) - padding_);
  }

  // The output's trailing dimensions.
  Shape Columns(const Tensor& weight) const {
    if (padding_ > 0) return {AsMatrix(weight).dim(1)};
    return weight.shape().Slice(weight_row_dims_, weight.rank());
  }

  Spelling names_;
  int x_row_dims_;
  int weight_row_dims_;
  int64_t padding_;  // rows and columns of the weight that do not count
  math::FcFunctor<Context> fc_;
  Input x_;
  Output out_;
  Input weight_ = {kNoValue};
  OptionalInput bias_;
  std::optional<math::FcWeights> packed_;
  Shape packed_columns_;
};

}  // namespace

void RegisterMulOp(Registry& registry) {
  registry.Add<MulOp>("mul");
  registry.Add<MulOp>("fc");
}

}  // namespace scull::operators
