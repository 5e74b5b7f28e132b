#include "paddle/fluid/inference/run/signature.h"

#include <algorithm>

namespace scull {
namespace {

std::string Signature(DataType dtype, const Shape& shape, int lod_levels) {
  const std::string text = fmt::format("{}{}", dtype, shape);
  return lod_levels == 0 ? text : fmt::format("{} with {} level(s) of offsets", text, lod_levels);
}

std::string Names(const std::vector<TensorInfo>& infos) {
  std::string names;
  for (const TensorInfo& info : infos)
    names += fmt::format("{}'{}'", names.empty() ? "" : ", ", info.name);
  return names.empty() ? "none" : names;
}

bool Has(const std::vector<TensorInfo>& infos, const std::string& name) {
  return std::any_of(infos.begin(), infos.end(),
                     [&](const TensorInfo& info) { return info.name == name; });
}

}  // namespace

TensorInfo InfoOf(const Value& value, const std::string& name) {
  return {name, value.dtype, value.shape, value.lod_levels};
}

void OrderInputs(const std::vector<TensorInfo>& declared, const TensorMap& inputs,
                 std::span<Tensor> ordered, const std::vector<TensorInfo>& tolerated) {
  for (size_t i = 0; i < declared.size(); ++i) {
    const auto found = inputs.find(declared[i].name);
    if (found == inputs.end()) {
      std::vector<TensorInfo> given;
      for (const auto& entry : inputs) given.push_back({entry.first});
      Fail(ErrorCode::kInvalidArgument, "the input '{}' is missing; the model takes {}, and got {}",
           declared[i].name, Names(declared), Names(given));
    }
    ordered[i] = found->second;
  }
  for (const auto& entry : inputs) {
    SCULL_ENFORCE(Has(declared, entry.first) || Has(tolerated, entry.first),
                  "the model has no input '{}'; it takes {}", entry.first, Names(declared));
  }
}

void CheckDefined(const std::vector<TensorInfo>& declared, std::span<const Tensor> inputs) {
  for (size_t i = 0; i < inputs.size(); ++i)
    SCULL_ENFORCE(inputs[i].defined(), "the input '{}' is an undefined tensor", declared[i].name);
}

std::string DifferencesFromDeclared(const std::vector<TensorInfo>& declared,
                                    std::span<const Tensor> inputs) {
  const auto matches = [](int64_t wanted, int64_t dim) { return wanted < 0 || wanted == dim; };
  std::string text;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto& [name, dtype, shape, lod_levels] = declared[i];
    const Tensor& input = inputs[i];
    if (input.dtype() == dtype && input.lod().levels() == lod_levels &&
        std::equal(shape.begin(), shape.end(), input.shape().begin(), input.shape().end(),
                   matches)) {
      continue;
    }
    text += fmt::format("; the input '{}' is {}, and the model declares {}", name,
                        Signature(input.dtype(), input.shape(), input.lod().levels()),
                        Signature(dtype, shape, lod_levels));
  }
  return text;
}

}  // namespace scull
