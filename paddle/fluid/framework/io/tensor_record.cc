#include "paddle/fluid/framework/io/tensor_record.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <limits>

#include "paddle/fluid/framework/io/program_types.h"

namespace scull::io {
namespace {

static_assert(std::endian::native == std::endian::little);

void ReadVersion(InputFile& file, const std::string& name) {
  const auto version = file.Read<uint32_t>(name);
  SCULL_ENFORCE(version == 0, "{}: the record of {} is damaged: expected version 0, got {}",
                file.name(), name, version);
}

std::vector<std::vector<int64_t>> ReadOffsets(InputFile& file, const std::string& name) {
  const auto count = file.Read<uint64_t>(name);
  SCULL_ENFORCE(count <= Lod::kMaxLevels, "{}: the record of {} is damaged: it has {} LoD levels",
                file.name(), name, count);
  std::vector<std::vector<int64_t>> levels(count);
  for (std::vector<int64_t>& offsets : levels) {
    const auto bytes = file.Read<uint64_t>(name);
    file.Require(bytes, name);
    SCULL_ENFORCE(bytes % sizeof(int64_t) == 0,
                  "{}: the record of {} is damaged: its offsets take {} bytes", file.name(), name,
                  bytes);
    offsets.resize(bytes / sizeof(int64_t));
    file.Read(offsets.data(), bytes, name);
  }
  return levels;
}

std::pair<DataType, Shape> ReadType(InputFile& file, const std::string& name) {
  constexpr uint32_t kLongestMessage = 1024;
  const auto bytes = file.Read<uint32_t>(name);
  proto::TensorType type;
  SCULL_ENFORCE(bytes <= kLongestMessage && type.ParseFromString(file.ReadBytes(bytes, name)) &&
                    type.has_element() && type.dims_size() <= Shape::kMaxRank,
                "{}: the record of {} is damaged: its type cannot be read", file.name(), name);
  const std::optional<DataType> dtype = ElementType(type);
  if (!dtype) {
    Fail(ErrorCode::kUnsupported, "{}: {} has the element type {}, which is not supported",
         file.name(), name, type.element());
  }
  return {*dtype, Shape(std::span(type.dims().data(), type.dims().size()))};
}

bool Matches(const Shape& stored, const Shape& declared) {
  return std::ranges::equal(stored, declared, [](int64_t size, int64_t wanted) {
    return size >= 0 && (size == wanted || wanted < 0);
  });
}

// Saturates, so that a size which overflows exceeds every file.
uint64_t StoredBytes(DataType dtype, const Shape& shape) {
  uint64_t bytes = SizeOf(dtype);
  for (const int64_t dim : shape) {
    if (__builtin_mul_overflow(bytes, dim, &bytes)) return std::numeric_limits<uint64_t>::max();
  }
  return bytes;
}

float Widen(DataType dtype, uint32_t bits) {
  if (dtype == DataType::kBFloat16) return std::bit_cast<float>(bits << 16);
  const uint32_t exponent = (bits >> 10) & 0x1f;
  const uint32_t fraction = bits & 0x3ff;
  const uint32_t wide_exponent = exponent == 0x1f ? 0xff : exponent + (127 - 15);
  const float magnitude = exponent == 0
                              ? static_cast<float>(fraction) * 0x1p-24f
                              : std::bit_cast<float>(wide_exponent << 23 | fraction << 13);
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

void ReadWidened(InputFile& file, const std::string& name, DataType stored, Tensor& tensor) {
  VisitFloat(tensor.dtype(), [&]<typename T>() {
    std::array<uint16_t, 4096> halves;
    for (int64_t first = 0; first < tensor.numel(); first += std::ssize(halves)) {
      const int64_t count = std::min<int64_t>(std::ssize(halves), tensor.numel() - first);
      file.Read(halves.data(), count * sizeof(uint16_t), name);
      std::transform(halves.begin(), halves.begin() + count, tensor.data<T>() + first,
                     [&](uint16_t bits) { return Widen(stored, bits); });
    }
  });
}

// Reports what goes wrong in `step` as a fault of that record.
void Blaming(const InputFile& file, const std::string& name, FunctionRef<void()> step) {
  try {
    step();
  } catch (const Error& error) {
    Fail(error.code(), "{}: {}: {}", file.name(), name, error.what());
  }
}

void CheckShape(const InputFile& file, const std::string& name, const Shape& stored,
                const Shape& declared) {
  SCULL_ENFORCE(Matches(stored, declared), "{}: {} has the shape {}, but the program declares {}",
                file.name(), name, stored, declared);
}

// What both kinds of record end in.
Tensor ReadBody(InputFile& file, const std::string& name, DataType declared,
                const Shape& expected) {
  ReadVersion(file, name);
  const std::pair<DataType, Shape> type = ReadType(file, name);
  const DataType stored = type.first;
  CheckShape(file, name, type.second, expected);
  file.Require(StoredBytes(stored, type.second), name);

  const bool widen = IsHalf(stored) && IsFloat(declared) && !IsHalf(declared);
  Tensor tensor;
  Blaming(file, name, [&] { tensor = Tensor(widen ? declared : stored, type.second); });
  if (widen) {
    ReadWidened(file, name, stored, tensor);
  } else {
    file.Read(tensor.raw_data(), tensor.bytes(), name);
  }
  if (stored == DataType::kBool) {  // any other byte than 0 or 1 is no valid bool
    std::replace_if(
        tensor.raw_data(), tensor.raw_data() + tensor.bytes(),
        [](std::byte byte) { return byte != std::byte{0}; }, std::byte{1});
  }
  return tensor;
}

Tensor ReadDense(InputFile& file, const Value& parameter) {
  ReadVersion(file, parameter.name);
  const std::vector<std::vector<int64_t>> levels = ReadOffsets(file, parameter.name);
  Tensor tensor = ReadBody(file, parameter.name, parameter.dtype, parameter.shape);
  Blaming(file, parameter.name,
          [&] { tensor.set_lod(Lod(std::vector<Offsets>(levels.begin(), levels.end()))); });
  return tensor;
}

Tensor ReadAsDense(InputFile& file, const Value& parameter) {
  const SelectedRows sparse = ReadSelectedRows(file, parameter.name, parameter.dtype);
  const Shape shape = {sparse.height, sparse.value.columns()};
  CheckShape(file, parameter.name, shape, parameter.shape);
  Tensor table;
  Blaming(file, parameter.name, [&] {
    table = Tensor(sparse.value.dtype(), shape);
    VisitFloat(table.dtype(), [&]<typename T>() {
      std::fill_n(table.data<T>(), table.numel(), T{0});
      const Matrix<const T> from = sparse.value.matrix<T>();
      for (int64_t i = 0; i < from.rows; ++i) {
        T* const to = table.matrix<T>()[sparse.rows.data<int64_t>()[i]];
        std::transform(to, to + from.columns, from[i], to, std::plus());
      }
    });
  });
  return table;
}

}  // namespace

SelectedRows ReadSelectedRows(InputFile& file, const std::string& name, DataType declared) {
  ReadVersion(file, name);
  const auto count = file.Read<int64_t>(name);
  file.Require(count >= 0 ? StoredBytes(DataType::kInt64, {count}) : UINT64_MAX, name);
  SelectedRows sparse = {.rows = Tensor(DataType::kInt64, {count})};
  file.Read(sparse.rows.raw_data(), sparse.rows.bytes(), name);
  sparse.height = file.Read<int64_t>(name);
  SCULL_ENFORCE(sparse.height >= 0, "{}: the record of {} is damaged: its height is {}",
                file.name(), name, sparse.height);
  for (const int64_t row : sparse.rows.values<int64_t>()) {
    SCULL_ENFORCE(row >= 0 && row < sparse.height,
                  "{}: the record of {} is damaged: the row {} is outside its height of {}",
                  file.name(), name, row, sparse.height);
  }
  sparse.value = ReadBody(file, name, declared, {count, -1});
  return sparse;
}

void ReadParameter(InputFile& file, Value& parameter) {
  const bool sparse = parameter.kind == ValueKind::kSelectedRows;
  if (!sparse && parameter.kind != ValueKind::kTensor) {
    Fail(ErrorCode::kUnsupported, "{}: the parameter {} is not a tensor of real numbers",
         file.name(), parameter.name);
  }
  parameter.constant = sparse ? ReadAsDense(file, parameter) : ReadDense(file, parameter);
  parameter.kind = ValueKind::kTensor;
  parameter.dtype = parameter.constant.dtype();
  parameter.shape = parameter.constant.shape();
}

}  // namespace scull::io
