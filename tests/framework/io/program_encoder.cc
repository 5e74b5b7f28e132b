#include "tests/framework/io/program_encoder.h"

namespace scull::test {
namespace {

constexpr int kLodTensor = 7;
constexpr int kSelectedRows = 8;
constexpr int kFeedList = 9;
constexpr int kFetchList = 10;
constexpr int kTensorArray = 13;

template <typename T>
std::string BytesOf(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string FloatField(int number, double value) {
  return Varint(number * 8 + 5) + BytesOf(static_cast<float>(value));
}

std::string TensorType(DataType dtype, const Shape& shape) {
  constexpr int kCodes[] = {0, 21, 20, 1, 2, 3, 4, 22, 5, 6};  // in the order of DataType
  std::string bytes = IntegerField(1, kCodes[static_cast<int>(dtype)]);
  for (const int64_t dim : shape) bytes += IntegerField(2, dim);
  return bytes;
}

std::string TensorBody(const Tensor& tensor) {
  const std::string type = TensorType(tensor.dtype(), tensor.shape());
  std::string bytes = BytesOf<uint32_t>(0) + BytesOf(static_cast<int32_t>(type.size())) + type;
  return bytes.append(reinterpret_cast<const char*>(tensor.raw_data()), tensor.bytes());
}

std::string LodTensorType(DataType dtype, const Shape& shape, int lod_levels) {
  return IntegerField(1, kLodTensor) +
         BytesField(3, BytesField(1, TensorType(dtype, shape)) + IntegerField(2, lod_levels));
}

struct AttributeEncoder {
  static std::string Type(int code) { return IntegerField(2, code); }

  std::string operator()(bool value) const { return Type(6) + IntegerField(10, value ? 1 : 0); }
  std::string operator()(int64_t value) const {
    return value == static_cast<int32_t>(value) ? Type(0) + IntegerField(3, value)
                                                : Type(9) + IntegerField(13, value);
  }
  std::string operator()(double value) const { return Type(1) + FloatField(4, value); }
  std::string operator()(const std::string& value) const { return Type(2) + BytesField(5, value); }
  std::string operator()(const std::vector<int64_t>& values) const {
    std::string bytes = Type(3);
    for (const int64_t value : values) bytes += IntegerField(6, value);
    return bytes;
  }
  std::string operator()(const std::vector<double>& values) const {
    std::string bytes = Type(4);
    for (const double value : values) bytes += FloatField(7, value);
    return bytes;
  }
  std::string operator()(ProgramEncoder::Body body) const {
    return Type(8) + IntegerField(12, body.block);
  }
  std::string operator()(const ProgramEncoder::VariableName& variable) const {
    return Type(13) + BytesField(17, variable.name);
  }
  std::string operator()(const ProgramEncoder::Encoded& encoded) const { return encoded.bytes; }
};

std::string EncodeSlots(int number, const ProgramEncoder::SlotMap& slots) {
  std::string bytes;
  for (const auto& [name, variables] : slots) {
    std::string slot = BytesField(1, name);
    for (const std::string& variable : variables) slot += BytesField(2, variable);
    bytes += BytesField(number, slot);
  }
  return bytes;
}

std::string EncodeOp(const std::string& type, const ProgramEncoder::SlotMap& inputs,
                     const ProgramEncoder::SlotMap& outputs,
                     const ProgramEncoder::AttributeMap& attributes) {
  std::string op = EncodeSlots(1, inputs) + EncodeSlots(2, outputs) + BytesField(3, type);
  for (const auto& [name, value] : attributes) {
    op += BytesField(4, BytesField(1, name) + std::visit(AttributeEncoder(), value));
  }
  return BytesField(4, op);
}

}  // namespace

std::string IntegerField(int number, int64_t value) { return Varint(number * 8L) + Varint(value); }

std::string DoubleField(int number, double value) {
  return Varint(number * 8 + 1) + BytesOf(value);
}

std::string BytesField(int number, const std::string& bytes) {
  return Varint(number * 8 + 2) + Varint(bytes.size()) + bytes;
}

std::string TensorRecord(const Tensor& tensor) {
  std::string bytes = BytesOf<uint32_t>(0) + BytesOf<uint64_t>(tensor.lod().levels());
  for (int level = 0; level < tensor.lod().levels(); ++level) {
    bytes += BytesOf<uint64_t>(tensor.lod()[level].size_bytes());
    for (const int64_t offset : tensor.lod()[level]) bytes += BytesOf(offset);
  }
  return bytes + TensorBody(tensor);
}

std::string SelectedRowsRecord(const SelectedRows& sparse) {
  std::string bytes = BytesOf<uint32_t>(0) + BytesOf(sparse.rows.numel());
  for (const int64_t row : sparse.rows.values<int64_t>()) bytes += BytesOf(row);
  return bytes + BytesOf(sparse.height) + TensorBody(sparse.value);
}

ProgramEncoder::ProgramEncoder() : blocks_{{.parent = -1}} {
  Declare("feed", IntegerField(1, kFeedList), /*persistable=*/true);
  Declare("fetch", IntegerField(1, kFetchList), /*persistable=*/true);
}

void ProgramEncoder::Input(const std::string& name, DataType dtype, const Shape& shape,
                           int lod_levels) {
  Variable(name, dtype, shape, lod_levels);
  // Paddle prepends each feed, so that they end up in reverse order.
  blocks_[0].ops.insert(
      0, EncodeOp("feed", {{"X", {"feed"}}}, {{"Out", {name}}}, {{"col", inputs_++}}));
}

void ProgramEncoder::Output(const std::string& name) {
  Op("fetch", {{"X", {name}}}, {{"Out", {"fetch"}}}, {{"col", outputs_++}});
}

void ProgramEncoder::Parameter(const std::string& name, const Tensor& value,
                               std::optional<DataType> declared) {
  Declare(name, LodTensorType(declared.value_or(value.dtype()), value.shape(), 0),
          /*persistable=*/true);
  records_[name] = TensorRecord(value);
}

void ProgramEncoder::Parameter(const std::string& name, const SelectedRows& value) {
  const std::string type = TensorType(value.value.dtype(), {value.height, value.value.columns()});
  Declare(name, IntegerField(1, kSelectedRows) + BytesField(2, type), /*persistable=*/true);
  records_[name] = SelectedRowsRecord(value);
}

void ProgramEncoder::Variable(const std::string& name, DataType dtype, const Shape& shape,
                              int lod_levels) {
  Declare(name, LodTensorType(dtype, shape, lod_levels), /*persistable=*/false);
}

void ProgramEncoder::TensorArray(const std::string& name) {
  const std::string items = BytesField(1, TensorType(DataType::kFloat32, {}));
  Declare(name, IntegerField(1, kTensorArray) + BytesField(4, items), /*persistable=*/false);
}

void ProgramEncoder::Op(const std::string& type, const SlotMap& inputs, const SlotMap& outputs,
                        const AttributeMap& attributes) {
  for (const auto& [slot, names] : outputs) {
    for (const std::string& name : names) {
      if (!declared_.contains(name)) Variable(name, DataType::kFloat32, {-1});
    }
  }
  blocks_[current_].ops += EncodeOp(type, inputs, outputs, attributes);
}

void ProgramEncoder::BeginBody() {
  blocks_.push_back({.parent = current_});
  current_ = static_cast<int>(blocks_.size()) - 1;
}

ProgramEncoder::Body ProgramEncoder::EndBody() {
  return {std::exchange(current_, blocks_[current_].parent)};
}

std::string ProgramEncoder::Program() const {
  std::string bytes;
  for (int index = 0; const Block& block : blocks_) {
    bytes += BytesField(
        1, IntegerField(1, index++) + IntegerField(2, block.parent) + block.variables + block.ops);
  }
  return bytes + BytesField(4, IntegerField(1, 2006002));
}

std::string ProgramEncoder::Save(const std::string& folder, FileLayout layout) const {
  const bool prefix = layout == FileLayout::kPrefix;
  WriteFile(folder + (prefix ? "/inference.pdmodel" : "/__model__"), Program());
  std::string combined;
  for (const auto& [name, record] : records_) {
    if (layout == FileLayout::kSeparate) {
      WriteFile(fmt::format("{}/{}", folder, name), record);
    } else {
      combined += record;
    }
  }
  if (!combined.empty()) {
    WriteFile(folder + (prefix ? "/inference.pdiparams" : "/__params__"), combined);
  }
  return folder;
}

void ProgramEncoder::Declare(const std::string& name, const std::string& type, bool persistable) {
  declared_.insert(name);
  blocks_[current_].variables += BytesField(
      3, BytesField(1, name) + BytesField(2, type) + IntegerField(3, persistable ? 1 : 0));
}

}  // namespace scull::test
