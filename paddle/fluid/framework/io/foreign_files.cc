#include "paddle/fluid/framework/io/foreign_files.h"

#include <fstream>

#include "paddle/fluid/platform/enforce.h"

namespace scull::io {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kArchive = "a packed archive; unpack it first";
constexpr std::string_view kWebPage = "a web page, as a failed download leaves; download it again";
constexpr std::string_view kUtf16 = "text in UTF-16; save it as UTF-8";
constexpr std::string_view kPickle =
    "a Python pickle, such as the .pdparams that Paddle saves in training; export the model for "
    "inference with paddle.jit.save";

struct Signature {
  std::string_view bytes;
  std::string_view kind;
  size_t offset = 0;
};

constexpr Signature kSignatures[] = {
    {"version https://git-lfs", "a Git LFS pointer, not the file itself; run 'git lfs pull'"},
    {"PK\3\4", kArchive},
    {"\x1f\x8b", kArchive},
    {"BZh", kArchive},
    {"\xfd\x37zXZ", kArchive},
    {"7z\xbc\xaf", kArchive},
    {"\x28\xb5\x2f\xfd", kArchive},
    {"Rar!", kArchive},
    {"ustar", kArchive, 257},
    {"\x80\2", kPickle},
    {"\x80\3", kPickle},
    {"\x80\4", kPickle},
    {"\x80\5", kPickle},
    {"<!DOCTYPE", kWebPage},
    {"<!doctype", kWebPage},
    {"<html", kWebPage},
    {"<?xml", "XML, not a file that Paddle saved"},
    {"\xff\xfe{\0"sv, kUtf16},
    {"\xfe\xff\0{"sv, kUtf16}};

// It opens with a small ir_version, and then the producer, a domain, a version, a text or the
// graph.
bool StartsLikeOnnx(std::string_view start) {
  return start.size() > 2 && start[0] == '\x08' && start[1] > 0 && start[1] < 32 &&
         "\x12\x1a\x22\x28\x32\x3a"sv.find(start[2]) != start.npos;
}

}  // namespace

std::string FirstBytes(const std::filesystem::path& path, size_t count) {
  std::string bytes(count, '\0');
  std::ifstream file(path, std::ios::binary);
  bytes.resize(file.read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

std::string_view ForeignKind(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return {};  // a pipe would block
  const std::string start = FirstBytes(path, 512);
  for (const auto& [bytes, kind, offset] : kSignatures) {
    if (offset < start.size() && start.compare(offset, bytes.size(), bytes) == 0) return kind;
  }
  if (path.extension() == ".pdparams") return kPickle;
  if (path.extension() == ".onnx" || StartsLikeOnnx(start)) {
    return "an ONNX model; scull reads the models that Paddle saves";
  }
  return {};
}

void RefuseIfForeign(const std::filesystem::path& path) {
  const std::string_view kind = ForeignKind(path);
  SCULL_ENFORCE(kind.empty(), "{} is {}", path.string(), kind);
}

}  // namespace scull::io
