// Internal.
#pragma once

#include <utility>

namespace scull {

template <typename Signature>
class FunctionRef;

// A callable that someone else owns. Unlike std::function, it never allocates.
template <typename Result, typename... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <typename Callable>
  FunctionRef(const Callable& callable)  // NOLINT(google-explicit-constructor)
      : callable_(&callable), call_([](const void* target, Args... arguments) -> Result {
          return (*static_cast<const Callable*>(target))(std::forward<Args>(arguments)...);
        }) {}

  Result operator()(Args... arguments) const {
    return call_(callable_, std::forward<Args>(arguments)...);
  }

 private:
  const void* callable_;
  Result (*call_)(const void*, Args...);
};

}  // namespace scull
