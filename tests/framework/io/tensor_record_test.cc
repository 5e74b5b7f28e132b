#include "paddle/fluid/framework/io/tensor_record.h"

#include <cmath>

#include "tests/framework/io/program_encoder.h"
#include "tests/framework/io/read_error.h"

namespace scull::test {
namespace {

using testing::ElementsAre;

class TensorRecordTest : public testing::Test {
 protected:
  Tensor RoundTrip(const Tensor& stored, std::optional<DataType> declared = {}) {
    ProgramEncoder writer;
    writer.Parameter("w", stored, declared);
    writer.Output("w");
    writer.Save(folder_.path());
    return Read();
  }
  Tensor Read() {
    const Graph graph = ReadModel(folder_.path());
    return graph.values[graph.main.results[0]].constant;
  }
  std::string ErrorWith(const std::string& weights) {
    WriteFile(folder_ / "inference.pdiparams", weights);
    return ReadError(folder_.path());
  }

  const TemporaryFolder folder_;
  const Tensor matrix_ = TensorOf<float>({2, 3}, {1, 2, 3, 4, 5, 6});
};

TEST_F(TensorRecordTest, ReadsTheBytesThatPaddleWrites) {
  RoundTrip(TensorOf<float>({2, 3}, std::vector<float>(6)));
  const std::string header = std::string(16, '\0') + std::string("\6\0\0\0\x08\5\x10\2\x10\3", 10);
  const std::string data(reinterpret_cast<const char*>(matrix_.raw_data()), matrix_.bytes());
  WriteFile(folder_ / "inference.pdiparams", header + data);
  EXPECT_THAT(Read().values<float>(), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST_F(TensorRecordTest, KeepsTypeShapeAndLod) {
  const Tensor ids = RoundTrip(TensorOf<int64_t>({3}, {1, -2, 1L << 60}).WithLod({{0, 1, 3}}));
  EXPECT_THAT(ids.values<int64_t>(), ElementsAre(1, -2, 1L << 60));
  EXPECT_EQ(ToString(ids.lod()), "{{0, 1, 3}}");
  EXPECT_EQ(ToString(RoundTrip(TensorOf<double>({}, {1}))), "float64[]");
  EXPECT_EQ(ToString(RoundTrip(TensorOf<int8_t>({0, 4}, {}), DataType::kFloat32)), "int8[0, 4]");
}

TEST_F(TensorRecordTest, WidensEveryHalfToTheDeclaredType) {
  std::vector<uint16_t> bits(1 << 16);
  for (size_t i = 0; i < bits.size(); ++i) bits[i] = static_cast<uint16_t>(i);
  const auto halves = [&](DataType dtype) { return Tensor::Borrow(bits.data(), dtype, {1 << 16}); };

  const Tensor wide = RoundTrip(halves(DataType::kFloat16), DataType::kFloat32);
  for (int i = 0; i < 0x7c00; ++i) {
    const int exponent = i >> 10;
    const float expected =
        exponent == 0 ? std::ldexp(i, -24) : std::ldexp(1024 + i % 1024, exponent - 25);
    ASSERT_EQ(wide.values<float>()[i], expected) << i;
    ASSERT_EQ(wide.values<float>()[i + 0x8000], -expected) << i;
  }
  EXPECT_EQ(wide.values<float>()[0xfc00], -INFINITY);
  EXPECT_TRUE(std::isnan(wide.values<float>()[0x7c01]));
  EXPECT_EQ(RoundTrip(halves(DataType::kBFloat16), DataType::kFloat64).values<double>()[0xc020],
            -2.5);
  EXPECT_EQ(RoundTrip(halves(DataType::kFloat16)).dtype(), DataType::kFloat16);
}

TEST_F(TensorRecordTest, NamesTheFileAndTheMismatch) {
  RoundTrip(matrix_);
  const std::string record = TensorRecord(matrix_.WithLod({{0, 2}}));
  for (size_t size = 0; size < record.size(); ++size) {
    EXPECT_THAT(ErrorWith(record.substr(0, size)), Mentions("inference.pdiparams is cut short: w"));
  }
  EXPECT_THAT(ErrorWith(record + "xyz"), Mentions("inference.pdiparams is too long: 3 bytes"));
  EXPECT_THAT(ErrorWith(TensorRecord(matrix_.Reshape({3, 2}))),
              Mentions("inference.pdiparams: w", "[3, 2]", "[2, 3]"));
}

TEST_F(TensorRecordTest, TrustsNoFieldOfTheHeader) {
  RoundTrip(matrix_);
  const std::string record = TensorRecord(matrix_.WithLod({{0, 2}}));
  for (size_t i = 0; i < record.size() - matrix_.bytes(); ++i) {
    std::string damaged = record;
    damaged[i] = '\x7f';
    EXPECT_THAT(ErrorWith(damaged), Mentions("inference.pdiparams")) << i;
  }
}

TEST_F(TensorRecordTest, ReadsSelectedRowsAsTheyAre) {
  WriteFile(folder_ / "w", SelectedRowsRecord({1L << 40, TensorOf<int64_t>({2}, {7, 0}), matrix_}));
  io::InputFile file(folder_ / "w");
  const SelectedRows sparse = io::ReadSelectedRows(file, "w", DataType::kFloat32);
  EXPECT_EQ(sparse.height, 1L << 40);
  EXPECT_THAT(sparse.rows.values<int64_t>(), ElementsAre(7, 0));
  EXPECT_EQ(sparse.value.shape(), matrix_.shape());
  EXPECT_THAT(sparse.value.values<float>(), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_EQ(file.remaining(), 0);
}

TEST_F(TensorRecordTest, LoadsASparseParameterAsItsTableAndTrustsNoField) {
  const SelectedRows sparse = {3, TensorOf<int64_t>({3}, {2, 0, 2}), matrix_.Reshape({3, 2})};
  ProgramEncoder writer;
  writer.Parameter("w", sparse);
  writer.Output("w");
  writer.Save(folder_.path());
  const Tensor table = Read();
  EXPECT_EQ(ToString(table), "float32[3, 2]");
  EXPECT_THAT(table.values<float>(), ElementsAre(3, 4, 0, 0, 6, 8));

  const std::string record = SelectedRowsRecord(sparse);
  for (size_t i = 0; i < record.size() - matrix_.bytes(); ++i) {
    EXPECT_THAT(ErrorWith(record.substr(0, i)), Mentions("inference.pdiparams is cut short: w"));
    for (const char byte : {'\x7f', '\xff'}) {
      std::string damaged = record;
      damaged[i] = byte;
      EXPECT_THAT(ErrorWith(damaged), Mentions("inference.pdiparams")) << i;
    }
  }
}

}  // namespace
}  // namespace scull::test
