// Internal: how a conv_chain node names the slots and attributes of its terms and layers.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace scull::operators {

// "Filter.2".
inline std::string PartKey(std::string_view name, int64_t index) {
  return fmt::format("{}.{}", name, index);
}

}  // namespace scull::operators
