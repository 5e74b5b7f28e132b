#include "tools/cli/made_up_inputs.h"

#include <algorithm>
#include <random>

#include "paddle/fluid/platform/allocation_limit.h"

namespace scull::cli {
namespace {

constexpr int64_t kSequenceRows = 32;
constexpr int64_t kOpenSize = 128;

Shape ChooseShape(const TensorInfo& input) {
  const int64_t rows = input.lod_levels > 0 ? kSequenceRows : 1;
  Shape shape = input.shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] < 0) shape[axis] = axis == 0 ? rows : kOpenSize;
  }
  return shape;
}

Lod OneSequence(int levels, int64_t rows) {
  const int64_t outer[] = {0, 1};
  const int64_t inner[] = {0, rows};
  std::vector<Offsets> offsets(levels - 1, outer);
  offsets.emplace_back(inner);
  return Lod(offsets);
}

void Fill(Tensor& tensor, std::minstd_rand& random) {
  if (!IsFloat(tensor.dtype()) || IsHalf(tensor.dtype())) {
    std::fill_n(tensor.raw_data(), tensor.bytes(), std::byte{0});
    return;
  }
  VisitFloat(tensor.dtype(), [&]<typename T>() {
    std::uniform_real_distribution<T> uniform;
    std::generate_n(tensor.data<T>(), tensor.numel(), [&] { return uniform(random); });
  });
}

}  // namespace

TensorMap MakeUpInputs(std::span<const TensorInfo> declared, const Limits& limits) {
  const AllocationLimit limit(limits.tensor_bytes);
  std::minstd_rand random;
  TensorMap inputs;
  for (const TensorInfo& input : declared) {
    Tensor tensor(input.dtype, ChooseShape(input));
    Fill(tensor, random);
    if (input.lod_levels > 0) tensor.set_lod(OneSequence(input.lod_levels, tensor.dim(0)));
    inputs.emplace(input.name, std::move(tensor));
  }
  return inputs;
}

}  // namespace scull::cli
