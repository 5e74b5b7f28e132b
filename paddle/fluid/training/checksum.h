// Internal.
#pragma once

#include <cstdint>
#include <string_view>

namespace scull::training {

// 64-bit FNV-1a. Each byte permutes the state, so a change to any one byte changes the result.
class Checksum {
 public:
  void Add(const void* data, uint64_t bytes) {
    uint64_t value = value_;  // a member might alias the bytes, and be stored at every turn
    for (uint64_t i = 0; i < bytes; ++i)
      value = (value ^ static_cast<const uint8_t*>(data)[i]) * 0x100000001b3;
    value_ = value;
  }
  void Add(std::string_view text) { Add(text.data(), text.size()); }

  uint64_t value() const { return value_; }

 private:
  uint64_t value_ = 0xcbf29ce484222325;
};

}  // namespace scull::training
