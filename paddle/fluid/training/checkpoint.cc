#include "paddle/fluid/training/checkpoint.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <map>

#include "paddle/fluid/framework/io/atomic_save.h"
#include "paddle/fluid/framework/io/input_file.h"
#include "paddle/fluid/framework/io/output_file.h"
#include "paddle/fluid/training/checksum.h"

namespace scull::training {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "SCULLCKP";
constexpr uint32_t kVersion = 1;
constexpr uint64_t kChecksumBytes = sizeof(uint64_t);

class Writer {
 public:
  explicit Writer(const std::filesystem::path& path) : file_(path) {}

  void Bytes(const void* data, uint64_t bytes) {
    checksum_.Add(data, bytes);
    file_.Write(data, bytes);
  }
  template <typename T>
  void Number(T value) {
    Bytes(&value, sizeof value);
  }
  void Text(std::string_view text) {
    Number<uint32_t>(text.size());
    Bytes(text.data(), text.size());
  }
  void Close() {
    file_.Write(checksum_.value());
    file_.Close();
  }

 private:
  io::OutputFile file_;
  Checksum checksum_;
};

// The version comes first, since a later one may be summed in another way.
void ReadHead(io::InputFile& file) {
  SCULL_ENFORCE(
      kMagic.starts_with(file.ReadBytes(std::min(kMagic.size(), file.remaining()), "its start")),
      "{} is not a scull checkpoint, or its start is damaged", file.name());
  const auto version = file.Read<uint32_t>("its version");
  if (version > kVersion) {
    Fail(ErrorCode::kUnsupported,
         "{} has checkpoint format version {}, and this scull reads up to {}: it needs a newer one",
         file.name(), version, kVersion);
  }
}

// Before any field is believed, so that damage is never taken for another model.
void CheckIntact(const std::string& path) {
  io::InputFile file(path);
  file.Require(kChecksumBytes, "its checksum");
  Checksum checksum;
  std::vector<char> piece(size_t{1} << 16);
  while (file.remaining() > kChecksumBytes) {
    const uint64_t bytes = std::min<uint64_t>(piece.size(), file.remaining() - kChecksumBytes);
    file.Read(piece.data(), bytes, "its contents");
    checksum.Add(piece.data(), bytes);
  }
  SCULL_ENFORCE(file.Read<uint64_t>("its checksum") == checksum.value(),
                "{} is damaged or cut short: its checksum does not match", path);
}

std::string ReadText(io::InputFile& file, std::string_view what) {
  return file.ReadBytes(file.Read<uint32_t>(what), what);
}

Progress ReadProgress(io::InputFile& file) {
  const Progress progress = {.steps = file.Read<int64_t>("the step"),
                             .learning_rate = file.Read<double>("the learning rate"),
                             .seed = file.Read<uint64_t>("the seed"),
                             .position = {.epoch = file.Read<int64_t>("the position"),
                                          .batch = file.Read<int64_t>("the position")}};
  SCULL_ENFORCE(progress.steps >= 0 && progress.steps < std::numeric_limits<int64_t>::max() / 2,
                "{} is damaged: it counts {} steps", file.name(), progress.steps);
  return progress;
}

void ReadElements(io::InputFile& file, const std::string& name, Tensor* value) {
  const auto element_bytes = file.Read<uint32_t>(name);
  const auto rank = file.Read<uint32_t>(name);
  SCULL_ENFORCE(rank <= Shape::kMaxRank, "{} is damaged: '{}' has rank {}", file.name(), name,
                rank);
  int64_t dims[Shape::kMaxRank];
  file.Read(dims, rank * sizeof(int64_t), name);
  const Shape shape(std::span(dims, rank));
  SCULL_ENFORCE(element_bytes == SizeOf(value->dtype()) && shape == value->shape(),
                "{} is of another model: its '{}' is float{}{}, and this one's is {}", file.name(),
                name, uint64_t{8} * element_bytes, shape, *value);
  file.Read(value->raw_data(), value->bytes(), name);
}

void ReadTensors(io::InputFile& file, const Trainee& trainee, std::span<Tensor> values) {
  std::map<std::string, Tensor*> awaited;
  for (size_t i = 0; i < values.size(); ++i) awaited[trainee.tensors[i].name] = &values[i];
  for (auto left = file.Read<uint32_t>("the number of tensors"); left > 0; --left) {
    const std::string name = ReadText(file, "a tensor's name");
    const auto entry = awaited.extract(name);
    SCULL_ENFORCE(!entry.empty(), "{} is of another model: it has '{}', which is not trained here",
                  file.name(), name);
    ReadElements(file, name, entry.mapped());
  }
  SCULL_ENFORCE(awaited.empty(), "{} is of another model: it lacks '{}', which is trained here",
                file.name(), awaited.begin()->first);
}

}  // namespace

std::string Describe(const math::OptimizerOptions& optimizer) {
  const auto text = [](auto value) { return fmt::format("{}", value); };
  const std::map<std::string_view, std::string> values = {
      {"mu", text(optimizer.mu.value_or(0))},
      {"use_nesterov", text(optimizer.use_nesterov)},
      {"beta1", text(optimizer.beta1)},
      {"beta2", text(optimizer.beta2)},
      {"epsilon", text(math::OptimizerEpsilon(optimizer))},
      {"lazy_mode", text(optimizer.lazy_mode)},
      {"decay", text(optimizer.decay)},
      {"momentum", text(optimizer.momentum)},
      {"centered", text(optimizer.centered)},
      {"l1", text(optimizer.l1)},
      {"l2", text(optimizer.l2)},
      {"lr_power", text(optimizer.lr_power)},
      {"weight_decay", text(optimizer.weight_decay)}};
  const std::span<const std::string_view> used = math::OptimizerOptionNames(optimizer.rule);
  std::string description(math::NameOf(optimizer.rule));
  for (const auto& [name, value] : values) {
    if (std::find(used.begin(), used.end(), name) != used.end())
      description += fmt::format(" {}={}", name, value);
  }
  return description;
}

uint64_t ChecksumOf(std::span<const NamedTensor> tensors) {
  uint64_t total = 0;
  for (const auto& [name, tensor] : tensors) {
    Checksum checksum;
    checksum.Add(name);
    checksum.Add(tensor.raw_data(), tensor.bytes());
    total += checksum.value();
  }
  return total;
}

void WriteCheckpoint(const std::string& path, const DeviceContext& context, const Trainee& trainee,
                     const Progress& progress) {
  io::SaveFile(path, [&](const std::filesystem::path& temporary) {
    Writer writer(temporary);
    writer.Bytes(kMagic.data(), kMagic.size());
    writer.Number(kVersion);
    writer.Number(progress.steps);
    writer.Number(progress.learning_rate);
    writer.Number(progress.seed);
    writer.Number(progress.position.epoch);
    writer.Number(progress.position.batch);
    writer.Text(trainee.optimizer);
    writer.Number(trainee.fixed);
    writer.Number<uint32_t>(trainee.tensors.size());
    for (const auto& [name, tensor] : trainee.tensors) {
      writer.Text(name);
      writer.Number<uint32_t>(SizeOf(tensor.dtype()));
      writer.Number<uint32_t>(tensor.rank());
      for (const int64_t dim : tensor.shape()) writer.Number(dim);
      const Tensor host = tensor.place().is_cpu() ? tensor : tensor.CopyTo(context, Place::Cpu());
      writer.Bytes(host.raw_data(), host.bytes());
    }
    writer.Close();
  });
}

Progress ReadCheckpoint(const std::string& path, const Trainee& trainee, std::span<Tensor> values) {
  io::InputFile file(path);
  ReadHead(file);
  CheckIntact(path);
  const Progress progress = ReadProgress(file);
  const std::string optimizer = ReadText(file, "the optimiser");
  SCULL_ENFORCE(optimizer == trainee.optimizer,
                "{} is of another optimiser: it has '{}', and this one is '{}'", path, optimizer,
                trainee.optimizer);
  const auto fixed = file.Read<uint64_t>("the checksum of the fixed parameters");
  ReadTensors(file, trainee, values);
  SCULL_ENFORCE(fixed == trainee.fixed,
                "{} is of another model: the parameters that are not trained differ", path);
  SCULL_ENFORCE(file.remaining() == kChecksumBytes,
                "{} is damaged: it does not end with its tensors", path);
  return progress;
}

}  // namespace scull::training
