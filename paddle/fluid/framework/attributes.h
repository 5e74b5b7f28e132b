// Internal.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace scull {

// Integers and floats are held at full width, since releases of Paddle disagree on theirs.
using Attribute = std::variant<bool, int64_t, double, std::string, std::vector<int64_t>,
                               std::vector<double>, std::vector<std::string>>;

// A node's attributes by name.
class Attributes {
 public:
  void Set(std::string_view name, Attribute value);
  bool Has(std::string_view name) const { return values_.contains(name); }

  // T is int or one of Attribute's types. Numbers convert where no value is lost; anything else, or
  // a missing attribute with no `fallback`, is an error that names it.
  template <typename T>
  T Get(std::string_view name) const;
  template <typename T>
  T Get(std::string_view name, const T& fallback) const {
    return Has(name) ? Get<T>(name) : fallback;
  }

  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }

 private:
  std::map<std::string, Attribute, std::less<>> values_;
};

}  // namespace scull
