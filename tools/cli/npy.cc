#include "tools/cli/npy.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <vector>

#include "paddle/fluid/platform/integer_math.h"

namespace scull::cli {
namespace {

constexpr std::pair<std::string_view, DataType> kTypeCodes[] = {
    {"b1", DataType::kBool},
    {"i1", DataType::kInt8},
    {"u1", DataType::kUint8},
    {"i2", DataType::kInt16},
    {"i4", DataType::kInt32},
    {"i8", DataType::kInt64},
    {"f2", DataType::kFloat16},
    {"f4", DataType::kFloat32},
    {"f8", DataType::kFloat64},
    // These are read as the signed type of their size, and then widened.
    {"u2", DataType::kInt16},
    {"u4", DataType::kInt32},
    {"u8", DataType::kInt64}};

// The text after a key of {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
std::string_view After(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  const size_t value = header.find_first_not_of(": ", colon);
  SCULL_ENFORCE(value != std::string_view::npos, "its header has no {}", key);
  return header.substr(value);
}

// `code` is a byte order and a type: "<f4".
DataType ParseType(std::string_view code) {
  for (const auto& [known, dtype] : kTypeCodes) {
    if (!code.empty() && code.substr(1) == known) return dtype;
  }
  Fail(ErrorCode::kUnsupported,
       "NumPy's type '{}' is not supported; use bool, an integer or a float", code);
}

Shape ParseShape(std::string_view text) {
  const size_t close = text.find(')');
  SCULL_ENFORCE(text.starts_with('(') && close != std::string_view::npos, "its shape is damaged");
  std::vector<int64_t> dims;
  const char* const end = text.data() + close;
  for (const char* next = text.data() + 1; next != end;) {
    const auto [rest, error] = std::from_chars(next, end, dims.emplace_back());
    SCULL_ENFORCE(error == std::errc() && dims.back() >= 0, "its shape is damaged");
    next = std::find_if(rest, end, [](char c) { return c != ',' && c != ' ' && c != 'L'; });
  }
  return Shape(dims);
}

void CheckSize(DataType dtype, const Shape& shape, uint64_t available) {
  uint64_t bytes = SizeOf(dtype);
  bool overflow = false;
  for (const int64_t dim : shape) overflow |= __builtin_mul_overflow(bytes, dim, &bytes);
  SCULL_ENFORCE(!overflow && bytes == available, "{}{} does not match its {} bytes of data", dtype,
                shape, available);
}

void SwapBytes(Tensor& tensor) {
  const int64_t size = SizeOf(tensor.dtype());
  for (int64_t first = 0; first < tensor.bytes(); first += size) {
    std::reverse(tensor.raw_data() + first, tensor.raw_data() + first + size);
  }
}

Tensor FromUnsigned(const Tensor& source) {
  Tensor result(DataType::kInt64, source.shape());
  VisitType<int16_t, int32_t, int64_t>(source.dtype(), [&]<typename T>() {
    std::ranges::transform(source.values<T>(), result.data<int64_t>(), [](T bits) {
      const uint64_t value = static_cast<std::make_unsigned_t<T>>(bits);
      SCULL_ENFORCE(value <= INT64_MAX, "it holds {}, which does not fit in int64", value);
      return static_cast<int64_t>(value);
    });
  });
  return result;
}

// The elements of `source` lie with the first index changing fastest.
Tensor FromFortranOrder(const Tensor& source) {
  Tensor result(source.dtype(), source.shape());
  const int64_t size = SizeOf(source.dtype());
  for (int64_t from = 0; from < source.numel(); ++from) {
    int64_t to = 0;
    int64_t rest = from;
    for (const int64_t dim : source.shape()) {
      to = to * dim + rest % dim;
      rest /= dim;
    }
    std::memcpy(result.raw_data() + to * size, source.raw_data() + from * size, size);
  }
  return result;
}

}  // namespace

Tensor ReadNpy(uint64_t size, FunctionRef<void(void*, uint64_t)> read) {
  const auto take = [&](uint64_t bytes) {
    SCULL_ENFORCE(bytes <= std::min(size, kLongestNpyHeader), "it is not a NumPy array");
    std::string text(bytes, '\0');
    read(text.data(), bytes);
    size -= bytes;
    return text;
  };
  SCULL_ENFORCE(take(kNpyMagic.size()) == kNpyMagic, "it is not a NumPy array");
  const char major_version = take(2)[0];
  const std::string length_bytes = take(major_version == 1 ? 2 : 4);
  uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  const std::string header = take(length);

  const std::string_view quoted = After(header, "descr");
  const std::string_view code = quoted.substr(1, quoted.find(quoted[0], 1) - 1);
  SCULL_ENFORCE(quoted[0] != '[', "structured arrays are not supported");
  const DataType dtype = ParseType(code);
  const Shape shape = ParseShape(After(header, "shape"));
  CheckSize(dtype, shape, size);

  Tensor tensor(dtype, shape);
  read(tensor.raw_data(), tensor.bytes());
  if (code.starts_with('>')) SwapBytes(tensor);
  if (code[1] == 'u' && dtype != DataType::kUint8) tensor = FromUnsigned(tensor);
  if (dtype == DataType::kBool) {  // NumPy takes any byte but 0 for true
    std::replace_if(
        tensor.raw_data(), tensor.raw_data() + tensor.bytes(),
        [](std::byte byte) { return byte != std::byte{0}; }, std::byte{1});
  }
  return After(header, "fortran_order").starts_with("True") ? FromFortranOrder(tensor) : tensor;
}

std::string NpyHeader(const Tensor& tensor) {
  const auto* type = std::ranges::find_if(
      kTypeCodes, [&](const auto& entry) { return entry.second == tensor.dtype(); });
  SCULL_ENFORCE(type != std::end(kTypeCodes), "NumPy has no type {}", tensor.dtype());
  std::string dims;
  for (const int64_t dim : tensor.shape()) dims += fmt::format("{}, ", dim);
  std::string header =
      fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({})}}", type->first, dims);

  // The magic, version 1.0 and the header's length come first; the elements are aligned.
  constexpr int64_t kPreamble = kNpyMagic.size() + 4;
  const int64_t length = RoundUp(kPreamble + std::ssize(header) + 1, 64) - kPreamble;
  header.resize(length - 1, ' ');
  return std::string(kNpyMagic) + '\1' + '\0' + static_cast<char>(length & 0xff) +
         static_cast<char>(length >> 8) + header + '\n';
}

}  // namespace scull::cli
