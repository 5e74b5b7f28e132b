#include "paddle/fluid/framework/limits.h"

#include <algorithm>
#include <charconv>

#include "paddle/fluid/platform/enforce.h"

namespace scull {
namespace {

struct Member {
  std::string_view name;
  int64_t Limits::*value;
  int64_t most;
};

// Protobuf reads no larger message, and each level of nesting takes stack.
constexpr Member kMembers[] = {{"program_bytes", &Limits::program_bytes, INT32_MAX},
                               {"nesting", &Limits::nesting, 256},
                               {"tensor_bytes", &Limits::tensor_bytes, INT64_MAX},
                               {"loop_iterations", &Limits::loop_iterations, INT64_MAX}};

int64_t ParseAmount(std::string_view text) {
  constexpr std::string_view kUnits = "KMGT";
  const size_t unit = text.empty() ? kUnits.npos : kUnits.find(text.back());
  const int64_t scale = unit == kUnits.npos ? 1 : int64_t{1024} << (10 * unit);
  const char* const end = text.data() + text.size() - (scale > 1 ? 1 : 0);
  int64_t amount = 0;
  const auto [rest, error] = std::from_chars(text.data(), end, amount);
  SCULL_ENFORCE(
      error == std::errc() && rest == end && !__builtin_mul_overflow(amount, scale, &amount),
      "a limit must be a whole number, which may end in K, M, G or T, got '{}'", text);
  return amount;
}

}  // namespace

void Limits::Set(std::string_view name, int64_t value) {
  std::string known;
  for (const Member& member : kMembers) {
    if (member.name == name) {
      SCULL_ENFORCE(value >= 0 && value <= member.most, "the limit {} must be from 0 to {}, got {}",
                    name, member.most, value);
      this->*member.value = value;
      return;
    }
    known += fmt::format("{}{}", known.empty() ? "" : ", ", member.name);
  }
  Fail(ErrorCode::kInvalidArgument, "unknown limit '{}'; the limits are {}", name, known);
}

Limits ParseLimits(std::string_view text) {
  Limits limits;
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find(','));
    text.remove_prefix(std::min(item.size() + 1, text.size()));
    const size_t equals = item.find('=');
    SCULL_ENFORCE(equals != item.npos, "expected a limit as NAME=VALUE, got '{}'", item);
    limits.Set(item.substr(0, equals), ParseAmount(item.substr(equals + 1)));
  }
  return limits;
}

}  // namespace scull
