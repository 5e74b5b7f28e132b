// Internal.
#pragma once

#include <fmt/core.h>

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace scull {

// The bytes of the UTF-8 character that `text` starts with; 0 if it is malformed, or a control.
inline size_t PrintablePrefix(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t length = std::countl_one(lead);
  if (length == 0) return lead >= ' ' && lead != 0x7f ? 1 : 0;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  uint32_t code = lead & (0x7f >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  constexpr uint32_t kLeast[] = {0xa0, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code < 0xe000;
  return code >= kLeast[length - 2] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

// Names come from files, and may hold any bytes. This gives one line of valid UTF-8 that a terminal
// only shows: every other byte is spelled \xNN.
inline std::string Printable(std::string_view text) {
  std::string printable;
  while (!text.empty()) {
    const size_t length = PrintablePrefix(text);
    if (length > 0) {
      printable += text.substr(0, length);
    } else {
      printable += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    }
    text.remove_prefix(length > 0 ? length : 1);
  }
  return printable;
}

}  // namespace scull
