#include "tests/fuzz/odd_values.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace scull::test::fuzz {
namespace {

using Integers = std::vector<int64_t>;

int64_t OddInteger(int64_t usual, Choices& choices) {
  constexpr int64_t kEdges[] = {64,        1000,      65536,     1 << 30,   INT32_MAX, INT32_MIN,
                                1LL << 32, 1LL << 40, 1LL << 62, INT64_MAX, INT64_MIN, -1000};
  if (choices.OneIn(3)) return choices.Among(kEdges);
  return (choices.OneIn(2) ? usual % 1000 : 0) + static_cast<int64_t>(choices.Below(9)) - 3;
}

double OddReal(Choices& choices) {
  constexpr double kEdges[] = {0, -1, 0.5, 1, 3, 1e-30, 1e4, 1e10, -1e19, 1e300, INFINITY, NAN};
  return choices.Among(kEdges);
}

// `odd` changes one item.
template <typename T, typename Odd>
void ChangeList(std::vector<T>& list, Choices& choices, Odd odd) {
  const size_t how = choices.Below(8);
  if (list.empty() || how == 0) {
    list.resize(choices.Below(12), list.empty() ? odd(T()) : list.back());
  } else if (how == 1) {
    list.pop_back();
  } else if (how == 2) {
    std::fill(list.begin(), list.end(), odd(list[0]));
  } else {
    T& item = choices.Among(list);
    item = odd(item);
  }
}

// Its bytes are those of `source`, over and over, if the type is the same, and otherwise zeros.
Tensor Refilled(const Tensor& source, DataType dtype, const Shape& shape) {
  Tensor tensor(dtype, shape);
  std::fill_n(tensor.raw_data(), tensor.bytes(), std::byte{0});
  for (int64_t at = 0; dtype == source.dtype() && source.bytes() > 0 && at < tensor.bytes();
       at += source.bytes()) {
    std::memcpy(tensor.raw_data() + at, source.raw_data(),
                std::min(source.bytes(), tensor.bytes() - at));
  }
  return tensor;
}

Lod OddLod(int64_t rows, size_t levels, Choices& choices) {
  std::vector<Integers> offsets(levels);
  for (auto level = offsets.rbegin(); level != offsets.rend(); ++level) {
    *level = {0};
    for (size_t cuts = choices.Below(4); cuts > 0; --cuts) {
      level->push_back(static_cast<int64_t>(choices.Below(256)) % (rows + 1));
    }
    if (rows > 0) level->push_back(rows);
    std::sort(level->begin(), level->end());
    rows = std::ssize(*level) - 1;
  }
  return Lod(std::vector<Offsets>(offsets.begin(), offsets.end()));
}

void ChangeElement(Tensor& tensor, Choices& choices) {
  if (tensor.numel() == 0 || SizeOf(tensor.dtype()) < 4) return;
  VisitType<int32_t, int64_t, float, double>(tensor.dtype(), [&]<typename T>() {
    T& element = tensor.data<T>()[choices.Below(tensor.numel())];
    if constexpr (std::is_integral_v<T>) {
      element = static_cast<T>(OddInteger(element, choices));
    } else {
      element = static_cast<T>(OddReal(choices));
    }
  });
}

}  // namespace

Attribute OddAttribute(Attribute attribute, Choices& choices) {
  constexpr const char* kWords[] = {"",    "NHWC", "NDHWC", "NCHW", "SAME",    "VALID",    "max",
                                    "avg", "SUM",  "LSTM",  "GRU",  "reflect", "circular", "relu"};
  const auto odd_integer = [&](int64_t usual) { return OddInteger(usual, choices); };
  const auto odd_word = [&](const std::string&) { return std::string(choices.Among(kWords)); };
  if (choices.OneIn(32)) {
    const Attribute others[] = {true, int64_t{1}, 0.5, std::string(), Integers{1}};
    return choices.Among(others);
  }
  if (auto* flag = std::get_if<bool>(&attribute)) *flag = !*flag;
  if (auto* integer = std::get_if<int64_t>(&attribute)) *integer = odd_integer(*integer);
  if (auto* real = std::get_if<double>(&attribute)) *real = OddReal(choices);
  if (auto* word = std::get_if<std::string>(&attribute)) *word = odd_word(*word);
  if (auto* list = std::get_if<Integers>(&attribute)) ChangeList(*list, choices, odd_integer);
  if (auto* list = std::get_if<std::vector<double>>(&attribute)) {
    ChangeList(*list, choices, [&](double) { return OddReal(choices); });
  }
  if (auto* list = std::get_if<std::vector<std::string>>(&attribute)) {
    ChangeList(*list, choices, odd_word);
  }
  return attribute;
}

Shape OddShape(const Shape& shape, Choices& choices) {
  Integers dims(shape.begin(), shape.end());
  ChangeList(dims, choices, [&](int64_t dim) {
    return choices.OneIn(3) ? 0 : std::max<int64_t>(OddInteger(dim, choices), 1);
  });
  return Shape(dims);
}

Tensor OddTensor(const Tensor& tensor, Choices& choices) {
  constexpr DataType kTypes[] = {DataType::kBool,   DataType::kInt8,    DataType::kInt32,
                                 DataType::kInt64,  DataType::kFloat16, DataType::kFloat32,
                                 DataType::kFloat64};
  const size_t how = choices.Below(8);
  Tensor odd = Refilled(tensor, how == 0 ? choices.Among(kTypes) : tensor.dtype(),
                        how >= 4 ? OddShape(tensor.shape(), choices) : tensor.shape());
  if (how == 1 || how == 2) ChangeElement(odd, choices);
  if (odd.rank() == 0) return odd;
  if (how != 3 && tensor.rank() > 0 && odd.dim(0) == tensor.dim(0))
    return odd.WithLod(tensor.lod());
  const size_t levels = how == 3 ? choices.Below(4) : tensor.lod().levels();
  return odd.WithLod(OddLod(std::min<int64_t>(odd.dim(0), INT64_MAX - 1), levels, choices));
}

}  // namespace scull::test::fuzz
