// Errors. Public: Error and ErrorCode.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace scull {

enum class ErrorCode {
  kInvalidArgument,  // a tensor, an option or the contents of a file
  kFileSystem,       // a file that is missing, or cannot be read or written
  kUnsupported,      // valid, but scull or this build of it cannot do it
  kOutOfMemory,
  kUnavailable,  // a device or a library that is absent or has failed
};

// The one exception that scull throws. The message names the operator and the argument, what was
// expected and what came.
class __attribute__((visibility("default"))) Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

namespace detail {
[[noreturn]] void Throw(ErrorCode code, fmt::string_view format, fmt::format_args arguments);
}

template <typename... Args>
[[noreturn]] void Fail(ErrorCode code, fmt::format_string<const Args&...> format,
                       const Args&... arguments) {
  detail::Throw(code, format, fmt::make_format_args(arguments...));
}

// Derive fmt::formatter<T> from this to print a T with its ToString().
struct ToStringFormatter {
  static constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }

  template <typename T, typename Context>
  auto format(const T& value, Context& context) const {
    // Not format_to: GCC and Clang give the function behind it different names in libfmt 9.
    auto out = context.out();
    for (const char character : ToString(value)) *out++ = character;
    return out;
  }
};

}  // namespace scull

// Throws kInvalidArgument unless `condition` holds. The message is built only then.
#define SCULL_ENFORCE(condition, ...)                \
  (__builtin_expect(static_cast<bool>(condition), 1) \
       ? static_cast<void>(0)                        \
       : ::scull::Fail(::scull::ErrorCode::kInvalidArgument, __VA_ARGS__))
