#pragma once

#include <cstdint>
#include <iterator>
#include <string_view>

namespace scull::test::fuzz {

// Reads a fuzzer's input as a series of decisions. Past its end, each is the first alternative.
class Choices {
 public:
  explicit Choices(std::string_view bytes) : bytes_(bytes) {}

  // From 0 to count - 1. It takes one byte, or two for more than 256 alternatives.
  size_t Below(size_t count) {
    const size_t low = Byte();
    return (count > 256 ? low + 256 * Byte() : low) % count;
  }
  bool OneIn(size_t count) { return Below(count) == count - 1; }

  template <typename Range>
  auto& Among(Range& range) {
    return *std::next(std::begin(range), Below(std::distance(std::begin(range), std::end(range))));
  }

 private:
  size_t Byte() {
    if (bytes_.empty()) return 0;
    const auto byte = static_cast<uint8_t>(bytes_[0]);
    bytes_.remove_prefix(1);
    return byte;
  }

  std::string_view bytes_;
};

}  // namespace scull::test::fuzz
