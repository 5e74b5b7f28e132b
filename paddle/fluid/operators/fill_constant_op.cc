// Constants, and the counter and the test that steer a loop.
#include <charconv>
#include <cmath>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/dtype_attribute.h"
#include "paddle/fluid/operators/math/elementwise.h"
#include "paddle/fluid/operators/math/math_function.h"
#include "paddle/fluid/operators/shape_input.h"
#include "paddle/fluid/operators/shape_rules.h"

namespace scull::operators {
namespace {

template <typename Number>
bool ParseWhole(const std::string& text, Number& number) {
  const char* const end = text.data() + text.size();
  const std::from_chars_result result = std::from_chars(text.data(), end, number);
  return result.ec == std::errc() && result.ptr == end;
}

// str_value wins, since `value` is only a float32 in the file.
math::Constant ReadValue(const Attributes& attributes) {
  const auto text = attributes.Get<std::string>("str_value", "");
  if (text.empty()) return attributes.Get<double>("value", 0);
  if (int64_t integer = 0; ParseWhole(text, integer)) return integer;
  double real = 0;
  SCULL_ENFORCE(ParseWhole(text, real), "the attribute str_value must be a number, got '{}'", text);
  return real;
}

// Out, filled with one value. The operators differ in where they find its shape.
class Filling {
 public:
  explicit Filling(OpBuilder& op)
      : value_tensor_(op.OptionalIn("ValueTensor")),
        out_(op.Out("Out")),
        dtype_(DtypeAttribute(op.attributes())),
        value_(ReadValue(op.attributes())) {}

  // `fallback` is the type if the attributes name none.
  template <typename Context>
  Tensor* Run(const Context& context, const Frame& frame, const Shape& shape,
              DataType fallback = DataType::kFloat32) const {
    Tensor* const out = frame[out_];
    out->Resize(context, dtype_.value_or(fallback), shape);
    math::SetConstantFunctor<Context>{Value(context, frame[value_tensor_])}(context, out);
    return out;
  }

 private:
  math::Constant Value(const DeviceContext& context, const Tensor* given) const {
    if (given == nullptr) return value_;
    if (IsFloat(given->dtype()))
      return ScalarInput<double, float, double>(context, "ValueTensor", *given);
    return ScalarInput<int64_t, bool, int32_t, int64_t>(context, "ValueTensor", *given);
  }

  OptionalInput value_tensor_;
  Output out_;
  std::optional<DataType> dtype_;
  math::Constant value_;
};

template <typename Context>
class FillConstantOp {
 public:
  FillConstantOp(const Context& /*context*/, OpBuilder& op)
      : shape_(op, "ShapeTensorList", "ShapeTensor"), filling_(op) {}

  void Run(const Context& context, const Frame& frame) const {
    filling_.Run(context, frame, shape_.Get(context, frame));
  }

 private:
  ShapeInput shape_;
  Filling filling_;
};

// One size comes from Input. If that is ragged, its first size is its number of sequences.
template <typename Context>
class FillBatchOp {
 public:
  FillBatchOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("Input")),
        filling_(op),
        shape_(op.attributes().Get<std::vector<int64_t>>("shape")),
        input_axis_(op.attributes().Get("input_dim_idx", 0)),
        output_axis_(AxisAmong(op.attributes().Get("output_dim_idx", 0), shape_.rank())) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    const Lod& lod = x.lod();
    const int axis = AxisAmong(input_axis_, x.rank());
    Shape shape = shape_;
    shape[output_axis_] = axis == 0 && !lod.empty() ? std::ssize(lod.back()) - 1 : x.dim(axis);
    filling_.Run(context, frame, shape);
  }

 private:
  Input x_;
  Filling filling_;
  Shape shape_;
  int input_axis_;
  int output_axis_;
};

template <typename Context>
class FillLikeOp {
 public:
  FillLikeOp(const Context& /*context*/, OpBuilder& op) : x_(op.In("X")), filling_(op) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    filling_.Run(context, frame, x.shape(), x.dtype())->set_lod(x.lod());
  }

 private:
  Input x_;
  Filling filling_;
};

template <typename Context>
class IncrementOp {
 public:
  IncrementOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), out_(op.Out("Out")), step_(op.attributes().Get<double>("step", 1)) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    const double step = IsFloat(x.dtype()) ? step_ : std::trunc(step_);
    math::ScaleFunctor<Context>({.bias = step})(context, x, frame[out_]);
  }

 private:
  Input x_;
  Output out_;
  double step_;
};

template <typename Context>
class IsEmptyOp {
 public:
  IsEmptyOp(const Context& /*context*/, OpBuilder& op) : x_(op.In("X")), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    frame[out_]->Resize(context, DataType::kBool, {1});
    math::SetConstantFunctor<Context>{int64_t{frame[x_].numel() == 0}}(context, frame[out_]);
  }

 private:
  Input x_;
  Output out_;
};

// No gradient flows through it. That takes a rule with no inputs, whose operator is never built.
template <template <typename> typename Op>
void AddConstant(Registry& registry, const char* type) {
  registry.Add<Op>(type);
  registry.AddGradient<Op>(type, {.of = {}});
}

}  // namespace

void RegisterFillConstantOp(Registry& registry) {
  AddConstant<FillConstantOp>(registry, "fill_constant");
  AddConstant<FillBatchOp>(registry, "fill_constant_batch_size_like");
  AddConstant<FillLikeOp>(registry, "fill_any_like");
  registry.Add<IncrementOp>("increment");
  registry.Add<IsEmptyOp>("is_empty");
}

}  // namespace scull::operators
