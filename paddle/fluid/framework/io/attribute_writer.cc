#include "paddle/fluid/framework/io/attribute_writer.h"

#include <algorithm>
#include <utility>

#include "paddle/fluid/platform/contains.h"

namespace scull::io {
namespace {

using Type = proto::Attribute;
using Integers = std::vector<int64_t>;
using Reals = std::vector<double>;

// A user may give a real as an integer, and PIR gives some integers as reals.
constexpr std::string_view kReal[] = {
    "alpha",       "beta",        "bias",  "dropout_prob", "epsilon",   "factor",
    "fp32_values", "fp64_values", "max",   "min",          "momentum",  "offset",
    "pad_value",   "scale",       "slope", "step",         "threshold", "value"};
constexpr std::string_view kIntegral[] = {
    "axes",  "axis",   "bool_values", "dim",      "ends",     "int32_values", "int64_values", "k",
    "ksize", "maxlen", "output_size", "paddings", "sections", "shape",        "starts"};

bool IsLong(std::string_view type, std::string_view name) {
  return name == "padding_idx" || name == "int64_values" || name == "height_sections" ||
         (name == "axis" && type.starts_with("arg_")) ||
         (name == "shape" && type == "fill_constant");
}

bool FitsInt(int64_t value) { return std::in_range<int32_t>(value); }

bool FitsFloat(double value) { return value != value || static_cast<float>(value) == value; }

class AttributeWriter {
 public:
  AttributeWriter(proto::Op& op, const std::string& name, bool exact)
      : op_(op), name_(name), exact_(exact), is_long_(IsLong(op.type(), name)) {}

  void operator()(bool value) const { Add(Type::BOOLEAN).set_bool_value(value); }
  void operator()(const std::string& value) const { Add(Type::STRING).set_string_value(value); }

  void operator()(int64_t value) const {
    if (is_long_ || !FitsInt(value)) return Add(Type::LONG).set_int64_value(value);
    Add(Type::INT).set_int32_value(static_cast<int32_t>(value));
  }

  void operator()(double value) const {
    if (exact_ && !FitsFloat(value)) return Add(Type::FLOAT64).set_double_value(value);
    Add(Type::FLOAT).set_float_value(static_cast<float>(value));
  }

  void operator()(const Integers& list) const {
    if (is_long_ || !std::all_of(list.begin(), list.end(), FitsInt)) {
      return Add(Type::LONGS).mutable_int64_list()->Add(list.begin(), list.end());
    }
    Type& attribute = Add(Type::INTS);
    for (const int64_t value : list) attribute.add_int32_list(static_cast<int32_t>(value));
  }

  void operator()(const Reals& list) const {
    if (name_ == "fp64_values") {
      return Add(Type::FLOAT64S).mutable_double_list()->Add(list.begin(), list.end());
    }
    Type& attribute = Add(Type::FLOATS);
    for (const double value : list) attribute.add_float_list(static_cast<float>(value));
  }

  void operator()(const std::vector<std::string>& list) const {
    Type& attribute = Add(Type::STRINGS);
    for (const std::string& value : list) attribute.add_string_list(value);
  }

 private:
  Type& Add(Type::Type type) const { return AddAttribute(op_, name_, type); }

  proto::Op& op_;
  const std::string& name_;
  bool exact_;
  bool is_long_;
};

Attribute AsDeclared(const Attributes& attributes, const std::string& name,
                     const Attribute& value) {
  if (Contains(kReal, name)) {
    if (std::holds_alternative<int64_t>(value)) return attributes.Get<double>(name);
    if (std::holds_alternative<Integers>(value)) return attributes.Get<Reals>(name);
  } else if (Contains(kIntegral, name)) {
    if (std::holds_alternative<double>(value)) return attributes.Get<int64_t>(name);
    if (std::holds_alternative<Reals>(value)) return attributes.Get<Integers>(name);
  }
  return value;
}

}  // namespace

void WriteAttributes(const Attributes& attributes, bool exact, proto::Op& op) {
  for (const auto& [name, value] : attributes) {
    std::visit(AttributeWriter(op, name, exact), AsDeclared(attributes, name, value));
  }
}

proto::Attribute& AddAttribute(proto::Op& op, const std::string& name, Type::Type type) {
  proto::Attribute& attribute = *op.add_attributes();
  attribute.set_name(name);
  attribute.set_type(type);
  return attribute;
}

}  // namespace scull::io
