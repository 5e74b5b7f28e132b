#include "paddle/fluid/inference/run/signature.h"

#include <algorithm>

namespace scull {
namespace {

std::string Declaration(DataType dtype, const Shape& shape, int lod_levels) {
  const std::string text = fmt::format("{}{}", dtype, shape);
  return lod_levels == 0 ? text : fmt::format("{} with {} level(s) of offsets", text, lod_levels);
}

std::string Names(const std::vector<TensorInfo>& infos) {
  std::string names;
  for (const TensorInfo& info : infos)
    names += fmt::format("{}'{}'", names.empty() ? "" : ", ", info.name);
  return names.empty() ? "none" : names;
}

}  // namespace

TensorInfo InfoOf(const Value& value, const std::string& name) {
  return {name, value.dtype, value.shape, value.lod_levels};
}

Signature::Signature(std::vector<TensorInfo> inputs, std::span<const TensorInfo> tolerated)
    : inputs_(std::move(inputs)) {
  for (const TensorInfo& info : inputs_) accepted_.insert(info.name);
  for (const TensorInfo& info : tolerated) accepted_.insert(info.name);
}

void Signature::Order(const TensorMap& given, std::span<Tensor> ordered) const {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const auto found = given.find(inputs_[i].name);
    if (found == given.end()) {
      std::vector<TensorInfo> named;
      for (const auto& entry : given) named.push_back({entry.first});
      Fail(ErrorCode::kInvalidArgument, "the input '{}' is missing; the model takes {}, and got {}",
           inputs_[i].name, Names(inputs_), Names(named));
    }
    ordered[i] = found->second;
  }
  for (const auto& entry : given) {
    SCULL_ENFORCE(accepted_.contains(entry.first), "the model has no input '{}'; it takes {}",
                  entry.first, Names(inputs_));
  }
}

void Signature::CheckDefined(std::span<const Tensor> given) const {
  for (size_t i = 0; i < given.size(); ++i)
    SCULL_ENFORCE(given[i].defined(), "the input '{}' is an undefined tensor", inputs_[i].name);
}

std::string Signature::Differences(std::span<const Tensor> given) const {
  const auto matches = [](int64_t wanted, int64_t dim) { return wanted < 0 || wanted == dim; };
  std::string text;
  for (size_t i = 0; i < given.size(); ++i) {
    const auto& [name, dtype, shape, lod_levels] = inputs_[i];
    const Tensor& input = given[i];
    if (input.dtype() == dtype && input.lod().levels() == lod_levels &&
        std::equal(shape.begin(), shape.end(), input.shape().begin(), input.shape().end(),
                   matches)) {
      continue;
    }
    text += fmt::format("; the input '{}' is {}, and the model declares {}", name,
                        Declaration(input.dtype(), input.shape(), input.lod().levels()),
                        Declaration(dtype, shape, lod_levels));
  }
  return text;
}

}  // namespace scull
