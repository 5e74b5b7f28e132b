#include "tools/cli/npz.h"

#include <gmock/gmock.h>
#include <zip.h>

#include <filesystem>

#include "tests/framework/io/program_encoder.h"
#include "tools/cli/npy.h"

namespace scull::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// As NumPy writes it, but for the padding.
std::string Npy(const std::string& type, const std::string& shape, const std::string& data,
                const std::string& fortran = "False", char version = 1) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type, fortran, shape);
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return std::string("\x93NUMPY") + version + '\0' + length + header + data;
}

class NpzTest : public testing::Test {
 protected:
  void Zip(const std::map<std::string, std::string>& files, int method = ZIP_CM_STORE) {
    zip_t* archive = zip_open(path_.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
    for (const auto& [name, bytes] : files) {
      zip_source_t* source = zip_source_buffer(archive, bytes.data(), bytes.size(), 0);
      zip_set_file_compression(archive, zip_file_add(archive, name.c_str(), source, 0), method, 0);
    }
    ASSERT_EQ(zip_close(archive), 0);
  }
  Tensor ReadOne(const std::string& npy, int method = ZIP_CM_STORE) {
    Zip({{"x.npy", npy}}, method);
    return cli::ReadNpz(path_).at("x");
  }
  void ExpectRefusal(const std::string& message) {
    EXPECT_THAT([&] { cli::ReadNpz(path_); },
                ThrowsMessage<Error>(testing::AllOf(HasSubstr(path_), HasSubstr(message))));
  }

  const TemporaryFolder folder_;
  const std::string path_ = folder_ / "arrays.npz";
};

TEST_F(NpzTest, ReadsWhatItWrites) {
  const TensorMap tensors = {
      {"a/ids", TensorOf<int64_t>({3, 1}, {7, 8, 9}).WithLod({{0, 2}, {0, 1, 3}})},
      {"词", TensorOf<bool>({2}, {true, false})},
      {"scalar", TensorOf<double>({}, {0.5})},
      {"empty", TensorOf<float>({0, 4}, {})}};
  cli::WriteNpz(path_, tensors);
  const TensorMap read = cli::ReadNpz(path_);
  ASSERT_EQ(read.size(), tensors.size());
  for (const auto& [name, tensor] : tensors) {
    EXPECT_EQ(TensorRecord(read.at(name)), TensorRecord(tensor)) << name;
  }
}

TEST_F(NpzTest, WritesAnAlignedHeaderWithATuple) {
  std::string header = "{'descr': '<i4', 'fortran_order': False, 'shape': (1, )}";
  header.resize(117, ' ');
  EXPECT_EQ(cli::NpyHeader(TensorOf<int32_t>({1}, {0})),
            std::string("\x93NUMPY\1\0\x76\0", 10) + header + "\n");
}

TEST_F(NpzTest, ReadsEachWayOfStoringAnArray) {
  EXPECT_THAT(ReadOne(Npy("|u1", "(2,)", "\1\2"), ZIP_CM_DEFLATE).values<uint8_t>(),
              ElementsAre(1, 2));
  EXPECT_THAT(ReadOne(Npy("|i1", "()", "\3", "False", /*version=*/2)).values<int8_t>(),
              ElementsAre(3));
  EXPECT_THAT(ReadOne(Npy(">i2", "(2,)", "\1\2\3\4")).values<int16_t>(), ElementsAre(0x102, 0x304));

  const Tensor fortran = ReadOne(Npy("|u1", "(2, 3, 2)", "agciekbhdjfl", "True"));
  EXPECT_EQ(fortran.shape(), Shape({2, 3, 2}));
  EXPECT_EQ(std::string(fortran.values<uint8_t>().begin(), fortran.values<uint8_t>().end()),
            "abcdefghijkl");
}

TEST_F(NpzTest, SkipsGradients) {
  Zip({{"x.npy", Npy("|u1", "()", "a")}, {"y@GRAD.npy", "never read"}});
  EXPECT_THAT(cli::ReadNpz(path_), ElementsAre(testing::Key("x")));
}

TEST_F(NpzTest, NamesTheInputWhoseOffsetsAreBad) {
  const Tensor x = TensorOf<float>({3}, {1, 2, 3});
  cli::WriteNpz(path_, {{"x", x}, {"x@lod0", TensorOf<int32_t>({2}, {0, 3})}});
  EXPECT_EQ(ToString(cli::ReadNpz(path_).at("x").lod()), "{{0, 3}}");

  for (const Tensor& offsets : {TensorOf<int64_t>({2}, {0, 4}), TensorOf<int64_t>({2}, {1, 3}),
                                TensorOf<int64_t>({0}, {}), TensorOf<int64_t>({4}, {0, 2, 1, 3}),
                                TensorOf<int64_t>({1, 2}, {0, 3}), TensorOf<float>({2}, {0, 3})}) {
    cli::WriteNpz(path_, {{"x", x}, {"x@lod0", offsets}});
    ExpectRefusal("input x: ");
  }
  for (const char* orphan : {"x@lod1", "y@lod0"}) {
    cli::WriteNpz(path_, {{"x", x}, {orphan, TensorOf<int64_t>({2}, {0, 3})}});
    ExpectRefusal(orphan);
  }
}

TEST_F(NpzTest, RefusesDamagedFiles) {
  ExpectRefusal("No such file");
  WriteFile(path_, "some text");
  ExpectRefusal("Not a zip archive");

  for (const auto& [npy, message] : std::map<std::string, std::string>{
           {"text", "x: it is not a NumPy array"},
           {Npy("<c8", "()", "12345678"), "'<c8' is not supported"},
           {Npy("<f4", "(2,)", "1234"), "float32[2] does not match its 4 bytes"},
           {Npy("<f4", "(4611686018427387904, 4)", ""), "does not match"},
           {Npy("<f4", "(-1,)", ""), "shape is damaged"},
           {Npy("<f4", "(a,)", ""), "shape is damaged"}}) {
    Zip({{"x.npy", npy}});
    ExpectRefusal(message);
  }

  Zip({{"x.npy", Npy("|u1", "(4,)", "good")}});
  std::string bytes = ReadFile(path_);
  WriteFile(path_, bytes.replace(bytes.find("good"), 4, "evil"));
  ExpectRefusal("CRC");
}

TEST_F(NpzTest, WritesWholeOrNotAtAll) {
  WriteFile(path_, "before");
  const TensorMap tensors = {{"a", TensorOf<float>({1}, {1})},
                             {"b", Tensor(DataType::kBFloat16, {1})}};
  EXPECT_THAT([&] { cli::WriteNpz(path_, tensors); }, ThrowsMessage<Error>(HasSubstr("bfloat16")));
  EXPECT_EQ(ReadFile(path_), "before");
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(folder_.path())), 1);
  EXPECT_THAT([&] { cli::WriteNpz(folder_.path(), tensors); },
              ThrowsMessage<Error>(HasSubstr("not a regular file")));
}

TEST_F(NpzTest, WidensUnsignedIntegersAndCleansBooleans) {
  EXPECT_THAT(ReadOne(Npy(">u2", "(1L,)", "\xff\xfe")).values<int64_t>(), ElementsAre(0xfffe));
  EXPECT_EQ(*ReadOne(Npy("|b1", "()", "\7")).raw_data(), std::byte{1});
  Zip({{"x.npy", Npy("<u8", "()", std::string(8, '\xff'))}});
  ExpectRefusal("does not fit in int64");
}

TEST_F(NpzTest, DoesNotTrustTheSizeOfAMember) {
  const std::string npy = Npy("|u1", "(200000,)", std::string(200'000, 'a'));
  EXPECT_EQ(ReadOne(npy, ZIP_CM_DEFLATE).numel(), 200'000);
  EXPECT_THAT([&] { cli::ReadNpz(path_, false, {.tensor_bytes = 100'000}); },
              ThrowsMessage<Error>(HasSubstr("tensor_bytes of 100000")));

  // Both headers claim 4 GB, and a few bytes follow.
  const std::string header = Npy("|u1", "(4000000000,)", "");
  Zip({{"x.npy", header + std::string(100, 'a')}}, ZIP_CM_DEFLATE);
  std::string bytes = ReadFile(path_);
  const auto claim = static_cast<uint32_t>(header.size() + 4'000'000'000);
  bytes.replace(bytes.rfind("PK\1\2") + 24, 4, reinterpret_cast<const char*>(&claim), 4);
  WriteFile(path_, bytes);
  ExpectRefusal("x: ");
}

TEST_F(NpzTest, NamesAFileForWhatItIs) {
  WriteFile(path_, "version https://git-lfs.github.com/spec/v1\n");
  ExpectRefusal("Git LFS");
}

}  // namespace
}  // namespace scull::test
