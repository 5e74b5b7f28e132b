// Tensors whose elements come from the host: from attributes, from a shape, or from another tensor.
#include <algorithm>
#include <utility>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/dtype_attribute.h"
#include "paddle/fluid/platform/gpu/half.h"

namespace scull::operators {
namespace {

// Each type had a list of its own, until `values` replaced them.
template <typename Number>
std::vector<Number> ListedValues(const Attributes& attributes) {
  for (const char* name :
       {"values", "fp32_values", "fp64_values", "int32_values", "int64_values", "bool_values"}) {
    auto values = attributes.Get<std::vector<Number>>(name, {});
    if (!values.empty()) return values;
  }
  return {};
}

Tensor ListedTensor(const Attributes& attributes) {
  const DataType dtype = DtypeAttribute(attributes).value_or(DataType::kFloat32);
  Tensor flat;
  VisitType<bool, int8_t, uint8_t, int16_t, int32_t, int64_t, gpu::Half, gpu::BFloat16, float,
            double>(dtype, [&]<typename T>() {
    using Number = std::conditional_t<std::is_integral_v<T>, int64_t, double>;
    const std::vector<Number> values = ListedValues<Number>(attributes);
    flat = Tensor(dtype, {std::ssize(values)});
    std::transform(values.begin(), values.end(), flat.data<T>(), [](Number value) {
      return gpu::Narrow<T>(static_cast<gpu::Accumulator<T>>(value));
    });
  });
  return flat.Reshape(Shape(attributes.Get<std::vector<int64_t>>("shape", {})));
}

template <typename Context>
class AssignValueOp {
 public:
  AssignValueOp(const Context& context, OpBuilder& op)
      : out_(op.Out("Out")),
        value_(ListedTensor(op.attributes()).CopyTo(context, context.place())) {}

  void Run(const Context& /*context*/, const Frame& frame) const { *frame[out_] = value_; }

 private:
  Output out_;
  Tensor value_;
};

// It reads no element of Input, which may therefore be on any device.
template <typename Context>
class ShapeOp {
 public:
  ShapeOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("Input")),
        out_(op.Out("Out")),
        dtype_(DtypeAttribute(op.attributes()).value_or(DataType::kInt32)) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    VisitType<int32_t, int64_t>(dtype_, [&]<typename T>() {
      T sizes[Shape::kMaxRank] = {};
      for (int axis = 0; axis < x.rank(); ++axis) {
        SCULL_ENFORCE(std::in_range<T>(x.dim(axis)), "{} cannot hold the shape of {}", dtype_, x);
        sizes[axis] = static_cast<T>(x.dim(axis));
      }
      Tensor::Borrow(sizes, {x.rank()}).CopyTo(context, context.place(), frame[out_]);
    });
  }

 private:
  Input x_;
  Output out_;
  DataType dtype_;
};

// Brings to the device what a plan has computed on the host. The copy is queued like a kernel.
template <typename Context>
class UploadOp {
 public:
  UploadOp(const Context& /*context*/, OpBuilder& op) : x_(op.In("X")), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    frame[x_].CopyTo(context, context.place(), frame[out_]);
  }

 private:
  Input x_;
  Output out_;
};

}  // namespace

void RegisterAssignValueOp(Registry& registry) {
  registry.Add<AssignValueOp>("assign_value");
  registry.Add<ShapeOp>("shape");
  registry.Add<UploadOp>("memcpy_h2d");
}

}  // namespace scull::operators
