#include "paddle/fluid/framework/io/pir_scope.h"

#include "paddle/fluid/platform/limit_error.h"

namespace scull::io {

std::vector<ValueId> PirScope::Define(std::span<const PirValue> declared) {
  std::vector<ValueId> all;
  for (const PirValue& value : declared) {
    for (const Value& tensor : value.tensors) all.push_back(graph_.Add(tensor));
    Alias(value.id, {all.end() - std::ssize(value.tensors), all.end()});
  }
  return all;
}

void PirScope::Alias(int64_t id, std::vector<ValueId> values) {
  if (id == 0) return;
  const bool is_new = ids_.emplace(id, std::move(values)).second;
  SCULL_ENFORCE(is_new, "%{} is defined twice", id);
  open_.back().push_back(id);
}

std::vector<ValueId> PirScope::Read(std::span<const int64_t> ids) const {
  std::vector<ValueId> all;
  for (const int64_t id : ids) {
    if (id == 0) continue;
    const auto found = ids_.find(id);
    SCULL_ENFORCE(found != ids_.end(), "it reads %{}, which nothing before it defines", id);
    SCULL_ENFORCE(found->second, "it reads %{}, which belongs to another block", id);
    bytes_read_ += std::ssize(*found->second) * int64_t{sizeof(ValueId)};
    if (bytes_read_ > limits_.program_bytes) {
      FailAtLimit(ErrorCode::kUnsupported, fmt::format("its lists unfold to {} bytes", bytes_read_),
                  "program_bytes", limits_.program_bytes);
    }
    all.insert(all.end(), found->second->begin(), found->second->end());
  }
  return all;
}

ValueId PirScope::ReadOne(int64_t id) const {
  const std::vector<ValueId> values = Read(id);
  SCULL_ENFORCE(values.size() == 1, "%{} must be one tensor, got {}", id, values.size());
  return values[0];
}

void PirScope::CloseBlock() {
  for (const int64_t id : open_.back()) ids_[id].reset();
  open_.pop_back();
}

}  // namespace scull::io
