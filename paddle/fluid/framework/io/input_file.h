// Internal.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

namespace scull::io {

// A regular file that is read from front to back. It knows its size, so that a length found in it
// can be checked before memory is set aside. `what` names the item being read, for messages.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  const std::string& name() const { return name_; }
  uint64_t remaining() const { return remaining_; }

  // Throws unless that many bytes are left.
  void Require(uint64_t bytes, std::string_view what) const;

  void Read(void* destination, uint64_t bytes, std::string_view what);
  std::string ReadBytes(uint64_t bytes, std::string_view what);
  template <typename T>
  T Read(std::string_view what) {
    T value;
    Read(&value, sizeof value, what);
    return value;
  }

 private:
  std::string name_;
  std::ifstream stream_;
  uint64_t remaining_ = 0;
};

}  // namespace scull::io
