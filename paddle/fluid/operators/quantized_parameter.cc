#include "paddle/fluid/operators/quantized_parameter.h"

#include <cmath>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/quantize.h"
#include "paddle/fluid/operators/shape_rules.h"

namespace scull::operators {
namespace {

constexpr int64_t kFormatVersion = 1;
constexpr const char* kLayoutNames[] = {"columns", "rows", "gru"};  // in the order of ScaleLayout

ScaleLayout ParseLayout(const std::string& name) {
  for (size_t i = 0; i < std::size(kLayoutNames); ++i) {
    if (name == kLayoutNames[i]) return static_cast<ScaleLayout>(i);
  }
  Fail(ErrorCode::kInvalidArgument, "layout must be columns, rows or gru, got '{}'", name);
}

void CheckVersion(int64_t version) {
  SCULL_ENFORCE(version >= 1, "format_version must be positive, got {}", version);
  if (version <= kFormatVersion) return;
  Fail(ErrorCode::kUnsupported,
       "the model is quantised in format version {}, and this scull reads up to version {}; "
       "upgrade scull, or quantise the original model again",
       version, kFormatVersion);
}

const Tensor& ParameterOf(const Value* value, const char* slot, DataType dtype) {
  SCULL_ENFORCE(value != nullptr && value->constant.defined(), "{} must be one parameter", slot);
  SCULL_ENFORCE(value->constant.dtype() == dtype, "{} must be {}, and {} is {}", slot, dtype,
                value->name, value->constant);
  return value->constant;
}

// One of the matrices that a parameter's elements make up.
struct Part {
  Tensor ElementsOf(const Tensor& all) const { return RunOf(all, first_element, shape); }
  Tensor ScalesOf(const Tensor& all) const {
    return all.Slice(first_scale, shape[per == math::ScalePer::kRow ? 0 : 1]);
  }

  Shape shape;
  math::ScalePer per = math::ScalePer::kColumn;
  int64_t first_element = 0;
  int64_t first_scale = 0;
};

void ForEachPart(const Scaling& scaling, const Shape& shape, FunctionRef<void(const Part&)> visit) {
  if (scaling.layout == ScaleLayout::kRows) return visit({shape, math::ScalePer::kRow});
  if (scaling.layout == ScaleLayout::kColumns) {
    return visit({{shape.Product(0, shape.rank() - scaling.shape.rank()), scaling.shape.numel()}});
  }
  const int64_t units = shape[0];
  visit({{units, 2 * units}});
  visit({.shape = {units, units}, .first_element = 2 * units * units, .first_scale = 2 * units});
}

}  // namespace

bool Fits(const Scaling& scaling, const Shape& shape) {
  if (scaling.layout == ScaleLayout::kColumns) {
    const int row_dims = shape.rank() - scaling.shape.rank();
    return scaling.shape.rank() > 0 && row_dims > 0 &&
           scaling.shape == shape.Slice(row_dims, shape.rank());
  }
  if (shape.rank() != 2) return false;
  if (scaling.layout == ScaleLayout::kRows) return scaling.shape == Shape{shape[0]};
  return shape[1] % 3 == 0 && shape[1] / 3 == shape[0] && scaling.shape == Shape{shape[1]};
}

Attributes DequantizeAttributes(ScaleLayout layout) {
  Attributes attributes;
  attributes.Set("format_version", kFormatVersion);
  attributes.Set("layout", std::string(kLayoutNames[static_cast<int>(layout)]));
  return attributes;
}

QuantizedParameter ReadQuantized(const Attributes& attributes, const Value* values,
                                 const Value* scales) {
  CheckVersion(attributes.Get<int64_t>("format_version"));
  const auto layout = attributes.Get<std::string>("layout");
  const Tensor& levels = ParameterOf(values, "X", DataType::kInt8);
  const Tensor& factors = ParameterOf(scales, "Scales", DataType::kFloat32);
  const Scaling scaling = {ParseLayout(layout), factors.shape()};
  SCULL_ENFORCE(Fits(scaling, levels.shape()),
                "the scales {} are {}, which does not fit {} in the layout '{}'", scales->name,
                factors, levels, layout);
  for (const float scale : factors.values<float>()) {
    SCULL_ENFORCE(std::isfinite(scale) && scale >= 0,
                  "scales must be finite and not negative, and {} holds {}", scales->name, scale);
  }
  return {levels, factors.Reshape({factors.numel()}), scaling};
}

QuantizedParameter QuantizeParameter(const CpuContext& context, const Tensor& floats,
                                     const Scaling& scaling) {
  QuantizedParameter parameter = {Tensor(DataType::kInt8, floats.shape()),
                                  Tensor(DataType::kFloat32, {scaling.shape.numel()}), scaling};
  ForEachPart(scaling, floats.shape(), [&](const Part& part) {
    Tensor values = part.ElementsOf(parameter.values);
    Tensor scales = part.ScalesOf(parameter.scales);
    math::QuantizeFunctor<CpuContext>{part.per}(context, part.ElementsOf(floats), &values, &scales);
  });
  return parameter;
}

template <typename Context>
void Dequantize(const Context& context, const QuantizedParameter& parameter, Tensor* floats) {
  floats->Resize(context, DataType::kFloat32, parameter.values.shape());
  ForEachPart(parameter.scaling, floats->shape(), [&](const Part& part) {
    Tensor matrix = part.ElementsOf(*floats);
    math::DequantizeFunctor<Context>{part.per}(context, part.ElementsOf(parameter.values),
                                               part.ScalesOf(parameter.scales), &matrix);
  });
}

template void Dequantize(const CpuContext&, const QuantizedParameter&, Tensor*);
#if SCULL_WITH_GPU
template void Dequantize(const GpuContext&, const QuantizedParameter&, Tensor*);
#endif

}  // namespace scull::operators
