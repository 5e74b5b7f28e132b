#include "paddle/fluid/framework/io/output_file.h"

#include <cerrno>
#include <system_error>

#include "paddle/fluid/platform/enforce.h"

namespace scull::io {

OutputFile::OutputFile(const std::filesystem::path& path)
    : name_(path.filename()), stream_(std::fopen(path.c_str(), "wbe")) {
  Check(stream_ != nullptr);
}

void OutputFile::Write(const void* source, uint64_t bytes) {
  Check(bytes == 0 || std::fwrite(source, 1, bytes, stream_.get()) == bytes);
}

void OutputFile::Close() { Check(std::fclose(stream_.release()) == 0); }

void OutputFile::Check(bool succeeded) const {
  if (succeeded) return;
  Fail(ErrorCode::kFileSystem, "{}: {}", name_, std::generic_category().message(errno));
}

}  // namespace scull::io
