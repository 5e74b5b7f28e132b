// The JSON that the subcommands print.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace scull::cli {

using Json = nlohmann::ordered_json;

// On one line. Names come from model files, so they need not be valid UTF-8.
inline std::string ToText(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace scull::cli
