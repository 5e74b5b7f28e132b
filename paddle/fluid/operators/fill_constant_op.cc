// Constants, and the counter and the test that steer a loop.
#include <charconv>
#include <cmath>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/framework/type_codes.h"
#include "paddle/fluid/operators/math/elementwise.h"
#include "paddle/fluid/operators/math/math_function.h"
#include "paddle/fluid/operators/shape_input.h"

namespace scull::operators {
namespace {

DataType ReadType(const Attributes& attributes) {
  constexpr int kFloat32Code = 5;
  const int code = attributes.Get("dtype", kFloat32Code);
  const std::optional<DataType> dtype = TypeOfCode(code);
  if (!dtype) Fail(ErrorCode::kUnsupported, "the dtype {} is not supported", code);
  return *dtype;
}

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

template <typename Context>
class FillConstantOp {
 public:
  FillConstantOp(const Context& /*context*/, OpBuilder& op)
      : shape_(op, "ShapeTensorList", "ShapeTensor"),
        value_tensor_(op.OptionalIn("ValueTensor")),
        out_(op.Out("Out")),
        dtype_(ReadType(op.attributes())),
        value_(ReadValue(op.attributes())) {}

  void Run(const Context& context, const Frame& frame) const {
    frame[out_]->Resize(context, dtype_, shape_.Get(context, frame));
    math::SetConstantFunctor<Context>{Value(context, frame[value_tensor_])}(context, frame[out_]);
  }

 private:
  math::Constant Value(const Context& context, const Tensor* given) const {
    if (given == nullptr) return value_;
    if (IsFloat(given->dtype()))
      return ScalarInput<double, float, double>(context, "ValueTensor", *given);
    return ScalarInput<int64_t, bool, int32_t, int64_t>(context, "ValueTensor", *given);
  }

  ShapeInput shape_;
  OptionalInput value_tensor_;
  Output out_;
  DataType dtype_;
  math::Constant value_;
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

}  // namespace

void RegisterFillConstantOp(Registry& registry) {
  registry.Add<FillConstantOp>("fill_constant");
  registry.Add<IncrementOp>("increment");
  registry.Add<IsEmptyOp>("is_empty");
}

}  // namespace scull::operators
