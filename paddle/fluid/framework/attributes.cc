#include "paddle/fluid/framework/attributes.h"

#include <cmath>
#include <limits>
#include <optional>

#include "paddle/fluid/platform/enforce.h"

namespace scull {
namespace {

// In the order of Attribute's alternatives.
constexpr std::string_view kKinds[] = {
    "a boolean",          "an integer",        "a number",         "a string",
    "a list of integers", "a list of numbers", "a list of strings"};

template <typename T>
constexpr bool kIsList = false;
template <typename T>
constexpr bool kIsList<std::vector<T>> = true;

template <typename To, typename From>
std::optional<To> Convert(const From& from) {
  if constexpr (std::is_same_v<To, From>) {
    return from;
  } else if constexpr (std::is_arithmetic_v<To> && std::is_arithmetic_v<From>) {
    using Limits = std::numeric_limits<To>;
    const auto value = static_cast<double>(from);
    const bool fits =
        !Limits::is_integer || (value == std::floor(value) && value >= Limits::lowest() &&
                                value < std::ldexp(1, Limits::digits));
    return fits ? std::optional(static_cast<To>(value)) : std::nullopt;
  } else if constexpr (kIsList<To> && kIsList<From>) {
    To list;
    for (const auto& item : from) {
      const auto converted = Convert<typename To::value_type>(item);
      if (!converted) return std::nullopt;
      list.push_back(*converted);
    }
    return list;
  } else {
    return std::nullopt;
  }
}

}  // namespace

void Attributes::Set(std::string_view name, Attribute value) {
  values_.insert_or_assign(std::string(name), std::move(value));
}

template <typename T>
T Attributes::Get(std::string_view name) const {
  const auto found = values_.find(name);
  SCULL_ENFORCE(found != values_.end(), "the attribute {} is missing", name);
  auto value = std::visit([](const auto& from) { return Convert<T>(from); }, found->second);
  if (value) return *std::move(value);
  const size_t wanted = Attribute(std::conditional_t<std::is_same_v<T, int>, int64_t, T>()).index();
  const size_t given = found->second.index();
  Fail(ErrorCode::kInvalidArgument, "the attribute {} must be {}, got {}", name, kKinds[wanted],
       wanted == given ? "one that is out of range" : kKinds[given]);
}

template bool Attributes::Get(std::string_view) const;
template int Attributes::Get(std::string_view) const;
template int64_t Attributes::Get(std::string_view) const;
template double Attributes::Get(std::string_view) const;
template std::string Attributes::Get(std::string_view) const;
template std::vector<int64_t> Attributes::Get(std::string_view) const;
template std::vector<double> Attributes::Get(std::string_view) const;
template std::vector<std::string> Attributes::Get(std::string_view) const;

}  // namespace scull
