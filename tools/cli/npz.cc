#include "tools/cli/npz.h"

#include <zip.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <fstream>
#include <memory>

#include "paddle/fluid/framework/io/atomic_save.h"
#include "paddle/fluid/framework/io/foreign_files.h"
#include "paddle/fluid/platform/allocation_limit.h"
#include "tools/cli/npy.h"

namespace scull::cli {
namespace {

constexpr std::string_view kArraySuffix = ".npy";
constexpr std::string_view kLodInfix = "@lod";

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

std::string LodKey(std::string_view name, size_t level) {
  return fmt::format("{}{}{}", name, kLodInfix, level);
}

Archive Open(const std::string& path, int flags) {
  int code = 0;
  Archive archive(zip_open(path.c_str(), flags, &code), zip_discard);
  if (archive) return archive;
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  Fail(ErrorCode::kFileSystem, "{}", reason);
}

// One file of an archive, read from front to back.
class Member {
 public:
  Member(zip_t* archive, uint64_t index) : file_(zip_fopen_index(archive, index, 0), zip_fclose) {
    SCULL_ENFORCE(file_, "{}", zip_strerror(archive));
  }

  void Read(void* destination, uint64_t bytes) {
    // libzip, at least from 1.7 to 1.9, misplaces what it unpacks in a read of 4 GiB or more.
    constexpr uint64_t kPiece = uint64_t{1} << 30;
    for (uint64_t done = 0; done < bytes; done += kPiece) {
      const uint64_t piece = std::min(kPiece, bytes - done);
      SCULL_ENFORCE(ReadSome(static_cast<char*>(destination) + done, piece) == piece,
                    "it is cut short");
    }
  }
  void Skip(uint64_t bytes) {
    std::vector<char> buffer(size_t{64} << 10);
    for (uint64_t done = 0; done < bytes; done += buffer.size()) {
      Read(buffer.data(), std::min<uint64_t>(buffer.size(), bytes - done));
    }
  }
  // Only a read that reaches the end verifies the checksum.
  void ExpectEnd() {
    char extra = 0;
    SCULL_ENFORCE(ReadSome(&extra, 1) == 0, "it is longer than the archive says");
  }

 private:
  uint64_t ReadSome(void* destination, uint64_t bytes) {
    const int64_t count = zip_fread(file_.get(), destination, bytes);
    SCULL_ENFORCE(count >= 0, "{}", zip_file_strerror(file_.get()));
    return count;
  }

  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file_;
};

// The size of a member is only a claim. One that far exceeds its packed bytes is tested, by
// unpacking them, before memory is set aside.
Tensor ReadArray(zip_t* archive, const zip_stat_t& entry) {
  constexpr uint64_t kPlausibleRatio = 16;
  if (entry.size / kPlausibleRatio > entry.comp_size) {
    AllocationLimit::Check(entry.size - std::min(entry.size, kLongestNpyHeader));
    Member(archive, entry.index).Skip(entry.size);
  }
  Member member(archive, entry.index);
  Tensor tensor = ReadNpy(entry.size, [&](void* to, uint64_t bytes) { member.Read(to, bytes); });
  member.ExpectEnd();
  return tensor;
}

TensorMap ReadArchive(const std::string& path, uint64_t bytes, bool gradients) {
  const Archive archive = Open(path, ZIP_RDONLY);
  TensorMap arrays;
  for (int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
    zip_stat_t entry;
    SCULL_ENFORCE(zip_stat_index(archive.get(), index, 0, &entry) == 0, "{}",
                  zip_strerror(archive.get()));
    SCULL_ENFORCE(entry.comp_size <= bytes, "its members claim more bytes than it has");
    bytes -= entry.comp_size;
    std::string_view key = entry.name;
    if (key.ends_with(kArraySuffix)) key.remove_suffix(kArraySuffix.size());
    if (!gradients && key.ends_with(kGradientSuffix)) continue;
    try {
      SCULL_ENFORCE(!arrays.contains(key), "two arrays have this name");
      arrays.emplace(key, ReadArray(archive.get(), entry));
    } catch (const Error& error) {
      Fail(error.code(), "{}: {}", key, error.what());
    }
  }
  return arrays;
}

Tensor ReadLoneArray(const std::string& path, uint64_t size) {
  std::ifstream file(path, std::ios::binary);
  return ReadNpy(size, [&](void* to, uint64_t bytes) {
    SCULL_ENFORCE(file.read(static_cast<char*>(to), static_cast<std::streamsize>(bytes)),
                  "it is cut short");
  });
}

TensorMap ReadArrays(const std::string& path, bool gradients) {
  std::error_code error;
  const uint64_t bytes = std::filesystem::file_size(path, error);
  if (error) Fail(ErrorCode::kFileSystem, "{}", error.message());
  const std::string start = io::FirstBytes(path, kNpyMagic.size());
  if (start == kNpyMagic) return {{std::string(kUnnamedArray), ReadLoneArray(path, bytes)}};
  if (!start.starts_with("PK")) {
    const std::string_view kind = io::ForeignKind(path);
    SCULL_ENFORCE(kind.empty(), "expected NumPy's .npz or .npy, but it is {}", kind);
  }
  return ReadArchive(path, bytes, gradients);
}

std::vector<int64_t> ToOffsets(const Tensor& array) {
  SCULL_ENFORCE(
      array.rank() == 1 && (array.dtype() == DataType::kInt64 || array.dtype() == DataType::kInt32),
      "offsets must be a vector of int64 or int32, got {}", array);
  std::vector<int64_t> offsets;
  VisitType<int32_t, int64_t>(array.dtype(), [&]<typename T>() {
    offsets.assign(array.values<T>().begin(), array.values<T>().end());
  });
  return offsets;
}

// Takes the arrays NAME@lod0, NAME@lod1, ... out of `arrays`.
Lod ExtractLod(const std::string& name, TensorMap& arrays) {
  std::vector<std::vector<int64_t>> levels;
  while (const auto level = arrays.extract(LodKey(name, levels.size()))) {
    levels.push_back(ToOffsets(level.mapped()));
  }
  return Lod(std::vector<Offsets>(levels.begin(), levels.end()));
}

// The archive borrows `header` and `array` until it is closed.
void AddArray(zip_t* archive, const std::string& key, std::string& header, Tensor array) {
  const zip_buffer_fragment_t parts[] = {
      {reinterpret_cast<uint8_t*>(header.data()), header.size()},
      {reinterpret_cast<uint8_t*>(array.raw_data()), static_cast<uint64_t>(array.bytes())}};
  zip_source_t* source = zip_source_buffer_fragment(archive, parts, array.bytes() > 0 ? 2 : 1, 0);
  const std::string name = key + std::string(kArraySuffix);
  const int64_t index = zip_file_add(archive, name.c_str(), source, ZIP_FL_ENC_GUESS);
  if (index < 0) zip_source_free(source);
  SCULL_ENFORCE(index >= 0 && zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0,
                "{}: {}", key, zip_strerror(archive));
}

}  // namespace

TensorMap ReadNpz(const std::string& path, bool gradients, const Limits& limits) {
  const AllocationLimit limit(limits.tensor_bytes);
  TensorMap arrays;
  try {
    arrays = ReadArrays(path, gradients);
  } catch (const Error& error) {
    Fail(error.code(), "cannot read {}: {}", path, error.what());
  }
  // An array sorts before its offsets, so those that the loop still meets belong to none.
  for (auto& [name, tensor] : arrays) {
    SCULL_ENFORCE(name.find(kLodInfix) == std::string::npos,
                  "{}: {} has no array, or no outer level of offsets, to go with it", path, name);
    try {
      tensor.set_lod(ExtractLod(name, arrays));
    } catch (const Error& error) {
      Fail(error.code(), "{}: input {}: {}", path, name, error.what());
    }
  }
  return arrays;
}

std::vector<std::string> NpzFilesIn(const std::string& folder) {
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == ".npz") files.push_back(entry.path());
  }
  SCULL_ENFORCE(!files.empty(), "{} holds no .npz file", folder);
  std::ranges::sort(files);
  return files;
}

void WriteNpz(const std::string& path, const TensorMap& tensors) {
  io::SaveFile(path, [&](const std::filesystem::path& temporary) {
    std::deque<std::string> headers;
    Archive archive = Open(temporary, ZIP_CREATE | ZIP_TRUNCATE);
    const auto add = [&](const std::string& key, const Tensor& array) {
      AddArray(archive.get(), key, headers.emplace_back(NpyHeader(array)), array);
    };
    for (const auto& [name, tensor] : tensors) {
      add(name, tensor);
      for (int level = 0; level < tensor.lod().levels(); ++level) {
        const Offsets offsets = tensor.lod()[level];
        add(LodKey(name, level), Tensor::Borrow(offsets.data(), {std::ssize(offsets)}));
      }
    }
    SCULL_ENFORCE(zip_close(archive.get()) == 0, "{}", zip_strerror(archive.get()));
    std::ignore = archive.release();  // closing has freed it
  });
}

}  // namespace scull::cli
