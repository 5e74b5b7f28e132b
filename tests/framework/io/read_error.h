#pragma once

#include <gmock/gmock.h>

#include <string>

#include "paddle/fluid/framework/io/model_reader.h"

namespace scull::test {

// The message with which ReadModel refuses `path`, or "accepted".
inline std::string ReadError(const std::string& path) {
  try {
    ReadModel(path);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

template <typename... Parts>
auto Mentions(const Parts&... parts) {
  return testing::AllOf(testing::HasSubstr(parts)...);
}

}  // namespace scull::test
