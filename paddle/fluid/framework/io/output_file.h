// Internal.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>

namespace scull::io {

// A new file that is written from front to back. It is whole only once Close has returned.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);

  void Write(const void* source, uint64_t bytes);
  template <typename T>
  void Write(const T& value) {
    Write(&value, sizeof value);
  }
  void Close();

 private:
  struct Closer {
    void operator()(std::FILE* stream) const { std::fclose(stream); }
  };

  void Check(bool succeeded) const;

  std::string name_;
  std::unique_ptr<std::FILE, Closer> stream_;
};

}  // namespace scull::io
