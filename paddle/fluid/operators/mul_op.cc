#include <optional>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/flat_gradient.h"
#include "paddle/fluid/operators/math/fc.h"
#include "paddle/fluid/operators/math/fc_softmax.h"
#include "paddle/fluid/operators/math/softmax.h"
#include "paddle/fluid/operators/quantized_slots.h"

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

math::Activation ActivationOf(const Attributes& attributes) {
  const auto name = attributes.Get<std::string>("activation_type", "");
  if (!name.empty() && name != "relu") {
    Fail(ErrorCode::kUnsupported, "activation_type must be empty or relu, got '{}'", name);
  }
  return math::ParseActivation(name);
}

// mul and fc are one product under different names; fc adds a bias and an activation.
struct Form {
  // Row dimensions as matmul has them, whatever the rank. Only fuse_fc writes this.
  static constexpr int kAllButLast = -1;

  explicit Form(const OpBuilder& op)
      : is_fc(op.type().starts_with("fc")),
        x(is_fc ? "Input" : "X"),
        weight(is_fc ? "W" : "Y"),
        x_row_dims(op.attributes().Get(is_fc ? "in_num_col_dims" : "x_num_col_dims", 1)),
        weight_row_dims(op.attributes().Get("y_num_col_dims", 1)),
        padding(op.attributes().Get("padding_weights", false) ? 4 : 0),
        options{.activation = ActivationOf(op.attributes())} {}

  int RowDims(const Tensor& tensor) const {
    return x_row_dims == kAllButLast ? tensor.rank() - 1 : x_row_dims;
  }

  Tensor Rows(const Tensor& tensor) const {
    if (x_row_dims == kAllButLast && tensor.rank() == 1) return tensor.Reshape({1, tensor.dim(0)});
    return Flatten(tensor, RowDims(tensor), x);
  }

  Tensor WeightMatrix(const Tensor& tensor) const {
    const Tensor padded = Flatten(tensor, weight_row_dims, weight);
    return padded.Slice(0, padded.dim(0) - padding).Columns(0, padded.dim(1) - padding);
  }

  // The output's trailing dimensions.
  Shape Columns(const Tensor& tensor) const {
    if (padding > 0) return {WeightMatrix(tensor).dim(1)};
    return tensor.shape().Slice(weight_row_dims, tensor.rank());
  }

  bool is_fc;
  std::string x;  // the slots' names
  std::string weight;
  int x_row_dims;
  int weight_row_dims;
  int64_t padding;  // rows and columns of the weight that do not count
  math::FcOptions options;
};

// fc_softmax, which only a pass makes, is an fc with constant weights and then this softmax.
std::optional<math::SoftmaxOptions> SoftmaxOf(const OpBuilder& op) {
  if (op.type() != "fc_softmax") return std::nullopt;
  return math::SoftmaxOptions{.axis = op.attributes().Get("softmax_axis", -1),
                              .log = op.attributes().Get("log", false)};
}

template <typename Context>
class MulOp {
 public:
  MulOp(const Context& context, OpBuilder& op)
      : form_(op), softmax_(SoftmaxOf(op)), x_(op.In(form_.x)), out_(op.Out("Out")) {
    const Tensor* weight =
        op.AllConstant({form_.weight, "Bias"}) ? op.Constant(form_.weight) : nullptr;
    if (weight != nullptr) {
      const math::QuantizedWeight matrix = {form_.WeightMatrix(*weight),
                                            ScalesOf(op, form_.weight)};
      packed_.emplace(context, matrix, op.Constant("Bias"));
      packed_columns_ = form_.Columns(*weight);
    } else {
      weight_ = op.In(form_.weight);
      bias_ = op.OptionalIn("Bias");
    }
  }

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    const Tensor rows = form_.Rows(x);
    const Tensor weight = packed_ ? Tensor() : form_.WeightMatrix(frame[weight_]);
    const Shape columns = packed_ ? packed_columns_ : form_.Columns(frame[weight_]);

    Tensor* out = frame[out_];
    out->Resize(context, x.dtype(), x.shape().Slice(0, form_.RowDims(x)).Append(columns));
    if (x.rank() > 1) out->set_lod(x.lod());
    Tensor product = out->Reshape({rows.dim(0), columns.numel()});
    if (packed_ && softmax_ && columns.rank() == 1 &&
        (softmax_->axis == -1 || softmax_->axis == out->rank() - 1)) {
      const math::FcSoftmaxFunctor<Context> fused({form_.options, softmax_->log});
      return fused(context, rows, *packed_, &product);
    }
    const math::FcFunctor<Context> fc(form_.options);
    if (packed_) {
      fc(context, rows, *packed_, &product);
    } else {
      fc(context, rows, weight, frame[bias_], &product);
    }
    if (softmax_) math::SoftmaxFunctor<Context>{*softmax_}(context, *out, out);
  }

 private:
  Form form_;
  std::optional<math::SoftmaxOptions> softmax_;
  Input x_;
  Output out_;
  Input weight_;
  OptionalInput bias_;
  std::optional<math::FcWeights> packed_;
  Shape packed_columns_;
};

template <typename Context>
class MulGradOp {
 public:
  MulGradOp(const Context& /*context*/, OpBuilder& op)
      : form_(op),
        x_(op.In(form_.x)),
        weight_(op.In(form_.weight)),
        bias_(op.OptionalIn("Bias")),
        d_out_(op.In("Out@GRAD")),
        out_(form_.is_fc ? op.In("Out") : d_out_),  // only an activation's gradient reads it
        dx_(op.OptionalOut(form_.x + "@GRAD")),
        d_weight_(op.OptionalOut(form_.weight + "@GRAD")),
        d_bias_(op.OptionalOut("Bias@GRAD")) {
    if (form_.padding > 0)
      Fail(ErrorCode::kUnsupported, "there is no gradient with padding_weights");
  }

  void Run(const Context& context, const Frame& frame) const {
    const Tensor rows = form_.Rows(frame[x_]);
    const Tensor weight = form_.WeightMatrix(frame[weight_]);
    FlatGradient dx(context, frame[dx_], &frame[x_], rows.shape());
    FlatGradient d_weight(context, frame[d_weight_], &frame[weight_], weight.shape());
    FlatGradient d_bias(context, frame[d_bias_], frame[bias_], {weight.dim(1)});
    math::FcGradFunctor<Context>(form_.options)(context, rows, weight, form_.Rows(frame[out_]),
                                                form_.Rows(frame[d_out_]),
                                                {dx.get(), d_weight.get(), d_bias.get()});
  }

 private:
  Form form_;
  Input x_;
  Input weight_;
  OptionalInput bias_;
  Input d_out_;
  Input out_;
  OptionalOutput dx_;
  OptionalOutput d_weight_;
  OptionalOutput d_bias_;
};

}  // namespace

void RegisterMulOp(Registry& registry) {
  registry.Add<MulOp>("mul");
  registry.AddGradient<MulGradOp>("mul", {.of = {"X", "Y"}});
  registry.Add<MulOp>("fc");
  registry.AddGradient<MulGradOp>("fc", {.of = {"Input", "W", "Bias"}, .keeps = {"Out"}});
  registry.Add<MulOp>("fc_softmax");
}

}  // namespace scull::operators
