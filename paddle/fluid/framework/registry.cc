#include "paddle/fluid/framework/registry.h"

namespace scull {

void Registry::Insert(std::string_view type, Factory factory) {
  SCULL_ENFORCE(factories_.emplace(type, factory).second, "the operator {} is registered twice",
                type);
}

const Gradient* Registry::GradientOf(std::string_view type) const {
  const auto found = gradients_.find(type);
  return found != gradients_.end() ? &found->second : nullptr;
}

std::vector<std::string> Registry::Types() const {
  std::vector<std::string> types;
  types.reserve(factories_.size());
  for (const auto& entry : factories_) {
    if (!entry.first.ends_with("_grad")) types.push_back(entry.first);
  }
  return types;
}

std::unique_ptr<Operator> Registry::Create(const DeviceContext& context, OpBuilder& builder) const {
  const auto found = factories_.find(builder.type());
  if (found == factories_.end()) Fail(ErrorCode::kUnsupported, "there is no such operator");
  return found->second(context, builder);
}

}  // namespace scull
