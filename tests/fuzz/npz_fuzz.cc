// The reader of .npz and .npy files.
#include <zip.h>

#include "tests/framework/io/program_encoder.h"
#include "tests/fuzz/fuzz_files.h"
#include "tests/fuzz/fuzz_target.h"
#include "tools/cli/npy.h"
#include "tools/cli/npz.h"

namespace scull::test::fuzz {
namespace {

void Compress(const std::string& path) {
  zip_t* archive = zip_open(path.c_str(), 0, nullptr);
  for (int64_t index = 0; index < zip_get_num_entries(archive, 0); ++index) {
    zip_set_file_compression(archive, index, ZIP_CM_DEFLATE, 0);
  }
  zip_close(archive);
}

std::string Replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace

std::vector<std::string> Seeds() {
  const Tensor ids = TensorOf<int64_t>({3, 1}, {7, 8, 9});
  const std::string path = Stage("seed.npz", "");
  cli::WriteNpz(path, {{"ids", ids.WithLod({{0, 2}, {0, 1, 3}})},
                       {"zeros", TensorOf<float>({1000}, std::vector<float>(1000))}});
  const std::string stored = ReadFile(path);
  Compress(path);
  const std::string npy = cli::NpyHeader(ids) + std::string(ids.bytes(), '\1');
  return WithExtraFiles(
      {stored, ReadFile(path), npy, Replaced(Replaced(npy, "<i8", ">u8"), "False", "True ")},
      {".npz", ".npy"});
}

void Try(std::string_view input) {
  cli::ReadNpz(Stage("inputs.npz", input), /*gradients=*/true, kLimits);
}

}  // namespace scull::test::fuzz
