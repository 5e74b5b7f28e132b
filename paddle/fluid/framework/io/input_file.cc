#include "paddle/fluid/framework/io/input_file.h"

#include <cerrno>

#include "paddle/fluid/platform/enforce.h"

namespace scull::io {

InputFile::InputFile(const std::filesystem::path& path) : name_(path.string()) {
  std::error_code error;
  remaining_ = std::filesystem::file_size(path, error);  // fails unless it is a regular file
  if (!error) {
    stream_.open(path, std::ios::binary);
    if (!stream_) error.assign(errno, std::generic_category());
  }
  if (error) Fail(ErrorCode::kFileSystem, "cannot read {}: {}", name_, error.message());
}

void InputFile::Require(uint64_t bytes, std::string_view what) const {
  SCULL_ENFORCE(bytes <= remaining_, "{} is cut short: {} needs {} more bytes, but {} are left",
                name_, what, bytes, remaining_);
}

void InputFile::Read(void* destination, uint64_t bytes, std::string_view what) {
  Require(bytes, what);
  if (!stream_.read(static_cast<char*>(destination), static_cast<std::streamsize>(bytes))) {
    Fail(ErrorCode::kFileSystem, "cannot read {} from {}", what, name_);
  }
  remaining_ -= bytes;
}

std::string InputFile::ReadBytes(uint64_t bytes, std::string_view what) {
  Require(bytes, what);
  std::string text(bytes, '\0');
  Read(text.data(), bytes, what);
  return text;
}

}  // namespace scull::io
