// The reader of weights. An input is records, then a byte that says what the program declares.
#include "paddle/fluid/framework/io/tensor_record.h"
#include "paddle/fluid/platform/allocation_limit.h"
#include "tests/framework/io/program_encoder.h"
#include "tests/fuzz/fuzz_files.h"
#include "tests/fuzz/fuzz_target.h"

namespace scull::test::fuzz {
namespace {

constexpr int kRankBits = 7;
constexpr int kSparse = 8;
constexpr int kDouble = 16;

}  // namespace

std::vector<std::string> Seeds() {
  const Tensor matrix = TensorOf<float>({3, 2}, {1, 2, 3, 4, 5, 6});
  Tensor halves(DataType::kFloat16, {5});
  std::fill_n(halves.raw_data(), halves.bytes(), std::byte{60});
  const SelectedRows sparse = {
      .height = 5, .rows = TensorOf<int64_t>({3}, {4, 0, 4}), .value = matrix};
  std::vector<std::string> seeds = {
      TensorRecord(matrix.WithLod({{0, 2}, {0, 1, 3}})) + TensorRecord(matrix) + '\2',
      TensorRecord(TensorOf<bool>({}, {true})) + '\0', TensorRecord(halves) + char{kDouble + 1},
      SelectedRowsRecord(sparse) + char{kSparse + 2}};
  for (const std::string& file : WithExtraFiles({}, {".pdiparams", "__params__"})) {
    seeds.push_back(file + '\2');
  }
  return seeds;
}

void Try(std::string_view input) {
  if (input.empty()) return;
  const char declared = input.back();
  const AllocationLimit limit(kLimits.tensor_bytes);
  io::InputFile file(Stage("weights", input.substr(0, input.size() - 1)));
  while (file.remaining() > 0) {
    Value parameter = {
        .name = "w",
        .kind = (declared & kSparse) != 0 ? ValueKind::kSelectedRows : ValueKind::kTensor,
        .dtype = (declared & kDouble) != 0 ? DataType::kFloat64 : DataType::kFloat32,
        .shape = Shape(std::vector<int64_t>(declared & kRankBits, -1))};
    io::ReadParameter(file, parameter);
  }
}

}  // namespace scull::test::fuzz
