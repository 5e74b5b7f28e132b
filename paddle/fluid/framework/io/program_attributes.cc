#include "paddle/fluid/framework/io/program_attributes.h"

#include <algorithm>
#include <optional>

#include "paddle/fluid/platform/enforce.h"

namespace scull::io {
namespace {

bool IsBookkeeping(std::string_view name) {
  constexpr std::string_view kNames[] = {"op_role",      "op_role_var", "op_namescope",
                                         "op_callstack", "op_device",   "with_quant_attr"};
  return name.starts_with('@') || std::ranges::find(kNames, name) != std::end(kNames);
}

template <typename T, typename Repeated>
std::vector<T> ListOf(const Repeated& items) {
  return std::vector<T>(items.begin(), items.end());
}

bool IsIntegral(const proto::Scalar& scalar) {
  return scalar.type() == proto::Scalar::BOOLEAN || scalar.type() == proto::Scalar::LONG;
}

int64_t ToInteger(const proto::Scalar& scalar) {
  return scalar.type() == proto::Scalar::BOOLEAN ? scalar.bool_value() : scalar.int64_value();
}

double ToReal(const proto::Scalar& scalar) {
  if (IsIntegral(scalar)) return static_cast<double>(ToInteger(scalar));
  if (scalar.type() != proto::Scalar::FLOAT64) {
    Fail(ErrorCode::kUnsupported, "complex numbers are not supported");
  }
  return scalar.double_value();
}

template <typename T>
std::vector<T> ScalarList(const proto::Attribute& attribute, T (*convert)(const proto::Scalar&)) {
  std::vector<T> list;
  for (const proto::Scalar& scalar : attribute.scalar_list()) list.push_back(convert(scalar));
  return list;
}

std::optional<Attribute> ValueOf(const proto::Attribute& attribute) {
  switch (attribute.type()) {
    case proto::Attribute::BOOLEAN:
      return attribute.bool_value();
    case proto::Attribute::INT:
      return int64_t{attribute.int32_value()};
    case proto::Attribute::LONG:
      return attribute.int64_value();
    case proto::Attribute::FLOAT:
      return double{attribute.float_value()};
    case proto::Attribute::FLOAT64:
      return attribute.double_value();
    case proto::Attribute::STRING:
      return attribute.string_value();
    case proto::Attribute::BOOLEANS:
      return ListOf<int64_t>(attribute.bool_list());
    case proto::Attribute::INTS:
      return ListOf<int64_t>(attribute.int32_list());
    case proto::Attribute::LONGS:
      return ListOf<int64_t>(attribute.int64_list());
    case proto::Attribute::FLOATS:
      return ListOf<double>(attribute.float_list());
    case proto::Attribute::FLOAT64S:
      return ListOf<double>(attribute.double_list());
    case proto::Attribute::STRINGS:
      return ListOf<std::string>(attribute.string_list());
    case proto::Attribute::SCALAR:
      if (IsIntegral(attribute.scalar())) return ToInteger(attribute.scalar());
      return ToReal(attribute.scalar());
    case proto::Attribute::SCALARS:
      if (std::all_of(attribute.scalar_list().begin(), attribute.scalar_list().end(), IsIntegral)) {
        return ScalarList(attribute, ToInteger);
      }
      return ScalarList(attribute, ToReal);
    case proto::Attribute::BLOCK:
    case proto::Attribute::BLOCKS:
    case proto::Attribute::VAR:
    case proto::Attribute::VARS:
      return std::nullopt;
    default:
      Fail(ErrorCode::kUnsupported, "the attribute {} has the unknown type {}", attribute.name(),
           attribute.type());
  }
}

}  // namespace

Attributes ValueAttributes(const proto::Op& op) {
  Attributes attributes;
  for (const proto::Attribute& attribute : op.attributes()) {
    if (IsBookkeeping(attribute.name())) continue;
    if (auto value = ValueOf(attribute)) attributes.Set(attribute.name(), *std::move(value));
  }
  return attributes;
}

}  // namespace scull::io
