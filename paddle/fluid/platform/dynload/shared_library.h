// Internal: libraries that are opened at run time, so that a program starts without them.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>

#include "paddle/fluid/platform/dynload/libraries.h"
#include "paddle/fluid/platform/enforce.h"

namespace scull::dynload {

// It is never closed: such libraries keep threads and exit handlers that would outlive their code.
class SharedLibrary {
 public:
  // Opens the first of `files` that loads. Throws kUnavailable, with the reason for each one.
  SharedLibrary(std::initializer_list<const char*> files);

  const std::string& file() const { return file_; }
  // Whether another part of the process had opened it before.
  bool was_open() const { return was_open_; }

  // The address of a symbol, or null.
  void* Find(const char* symbol) const;

  // Sets a function pointer, or throws kUnavailable.
  template <typename Function>
  void Bind(const std::string& symbol, Function** function) const {
    *function = reinterpret_cast<Function*>(Find(symbol.c_str()));
    if (*function == nullptr) Fail(ErrorCode::kUnavailable, "{} lacks {}", file_, symbol);
  }

 private:
  void* handle_ = nullptr;
  std::string file_;
  bool was_open_ = false;
};

// The outcome of the one attempt to load a table of functions. `Api` has a `kName`, a `description`
// and a static `Load()` that throws Error.
template <typename Api>
class Loaded {
 public:
  // The first call makes the attempt.
  static const Loaded& Get() {
    // Never destroyed, for the sake of calls from other static objects' destructors.
    static const auto* const loaded = new Loaded;
    return *loaded;
  }

  // Null if the library cannot be used.
  const Api* api() const { return api_ ? &*api_ : nullptr; }
  LibraryStatus status() const {
    return {Api::kName, api_.has_value(), api_ ? api_->description : error_};
  }

 private:
  Loaded() {
    try {
      api_ = Api::Load();
    } catch (const Error& error) {
      error_ = error.what();
    }
  }

  std::optional<Api> api_;
  std::string error_;
};

// Opens the library if need be and says how that went. Its absence is not an error.
template <typename Api>
LibraryStatus Status() {
  return Loaded<Api>::Get().status();
}

// The library's functions. Throws kUnavailable if it cannot be used.
template <typename Api>
const Api& Require() {
  const Api* api = Loaded<Api>::Get().api();
  if (api == nullptr) {
    Fail(ErrorCode::kUnavailable, "cannot use {}: {}", Api::kName, Status<Api>().detail);
  }
  return *api;
}

}  // namespace scull::dynload
