#include "paddle/fluid/framework/io/tensor_record.h"

#include <algorithm>
#include <array>
#include <bit>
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

}  // namespace

void ReadParameter(InputFile& file, Value& parameter) {
  const std::string& name = parameter.name;
  if (parameter.kind != ValueKind::kTensor) {
    Fail(ErrorCode::kUnsupported, "{}: the parameter {} is not a dense tensor of real numbers",
         file.name(), name);
  }
  ReadVersion(file, name);
  const std::vector<std::vector<int64_t>> levels = ReadOffsets(file, name);
  ReadVersion(file, name);
  const auto [stored, shape] = ReadType(file, name);
  SCULL_ENFORCE(Matches(shape, parameter.shape),
                "{}: {} has the shape {}, but the program declares {}", file.name(), name, shape,
                parameter.shape);
  file.Require(StoredBytes(stored, shape), name);

  const bool widen = IsHalf(stored) && IsFloat(parameter.dtype) && !IsHalf(parameter.dtype);
  if (!widen) parameter.dtype = stored;
  parameter.shape = shape;
  Tensor& tensor = parameter.constant;
  try {
    tensor = Tensor(parameter.dtype, shape);
    tensor.set_lod(Lod(std::vector<Offsets>(levels.begin(), levels.end())));
  } catch (const Error& error) {
    Fail(error.code(), "{}: {}: {}", file.name(), name, error.what());
  }
  if (widen) {
    ReadWidened(file, name, stored, tensor);
  } else {
    file.Read(tensor.raw_data(), tensor.bytes(), name);
  }
}

}  // namespace scull::io
