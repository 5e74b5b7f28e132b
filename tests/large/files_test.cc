// The arrays here are bytes, and pass 2^32 of them.
#include <zip.h>

#include <algorithm>
#include <fstream>

#include "paddle/fluid/inference/graph_builder.h"
#include "tests/framework/io/program_encoder.h"
#include "tests/large/large.h"
#include "tools/cli/npy.h"
#include "tools/cli/npz.h"

namespace scull::test {
namespace {

constexpr int64_t kBytes = 2 * kMark + 1000;
// Byte kMarked[i] is i + 1, and all others are 0.
constexpr int64_t kMarked[] = {3, kMark + 5, 2 * kMark + 7, kBytes - 1};

class Files : public testing::Test {
 protected:
  // A sparse file.
  Files() {
    std::ofstream file(npy_, std::ios::binary);
    const std::string header = cli::NpyHeader(Tensor(DataType::kUint8, {kBytes}));
    file << header;
    for (char value = 0; const int64_t position : kMarked) {
      file.seekp(std::ssize(header) + position).put(++value);
    }
  }

  static Tensor Read(const std::string& path) { return cli::ReadNpz(path).begin()->second; }

  static void ExpectMarked(const Tensor& array) {
    ASSERT_EQ(array.shape(), Shape{kBytes});
    for (int value = 0; const int64_t position : kMarked) {
      EXPECT_EQ(array.data<uint8_t>()[position - 1], 0) << position;
      EXPECT_EQ(array.data<uint8_t>()[position], ++value) << position;
    }
  }

  const TemporaryFolder folder_;
  const std::string npy_ = folder_ / "x.npy";
  const std::string npz_ = folder_ / "x.npz";
};

TEST_F(Files, NpyAndNpz) {
  const Tensor array = Read(npy_);
  ExpectMarked(array);
  cli::WriteNpz(npz_, {{"x", array}});
  ExpectMarked(Read(npz_));
}

TEST_F(Files, CompressedNpz) {
  zip_t* archive = zip_open(npz_.c_str(), ZIP_CREATE, nullptr);
  zip_file_add(archive, "x.npy", zip_source_file(archive, npy_.c_str(), 0, -1), 0);
  zip_set_file_compression(archive, 0, ZIP_CM_DEFLATE, /*level=*/1);
  ASSERT_EQ(zip_close(archive), 0);
  ExpectMarked(Read(npz_));
}

TEST_F(Files, Weights) {
  {
    GraphBuilder graph;
    const Var table = graph.AddParameter("table", Read(npy_));
    const Var index = graph.AddInput("index", DataType::kInt64, {-1});
    graph.SetOutputs({{"out", graph.AddOp("gather", {{"X", {table}}, {"Index", {index}}})}});
    graph.Save(folder_ / "model");
  }
  const TensorMap out = Model(folder_ / "model").Run({{"index", Tensor::Borrow(kMarked, {4})}});
  EXPECT_TRUE(std::ranges::equal(out.at("out").values<uint8_t>(), std::vector{1, 2, 3, 4}));
}

}  // namespace
}  // namespace scull::test
