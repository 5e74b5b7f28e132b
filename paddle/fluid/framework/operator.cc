#include "paddle/fluid/framework/operator.h"

#include <algorithm>
#include <cstdint>

namespace scull {
namespace {

bool Contains(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

std::span<const ValueId> Claim(const Slots& slots, std::string_view slot, size_t most,
                               std::vector<std::string>& claimed) {
  const std::span<const ValueId> values = slots[slot];
  SCULL_ENFORCE(values.size() <= most, "{} must name one variable, got {}", slot, values.size());
  claimed.emplace_back(slot);
  return values;
}

}  // namespace

std::span<const ValueId> OpBuilder::ClaimInputs(std::string_view slot, size_t most) {
  const std::span<const ValueId> values = Claim(node_.inputs, slot, most, claimed_inputs_);
  for (const ValueId value : values) {
    if (graph_.values[value].kind != ValueKind::kTensor) {
      Fail(ErrorCode::kUnsupported, "{} must be a dense tensor, and {} is not", slot,
           graph_.values[value].name);
    }
  }
  return values;
}

std::span<const ValueId> OpBuilder::ClaimOutputs(std::string_view slot, size_t most) {
  return Claim(node_.outputs, slot, most, claimed_outputs_);
}

Input OpBuilder::In(std::string_view slot) {
  const ValueId value = OptionalIn(slot).id;
  SCULL_ENFORCE(value != kNoValue, "the input {} is missing", slot);
  return {value};
}

OptionalInput OpBuilder::OptionalIn(std::string_view slot) {
  const std::span<const ValueId> values = ClaimInputs(slot, 1);
  if (values.empty()) return {};
  return {reads_.emplace_back(values[0])};
}

std::vector<Input> OpBuilder::Ins(std::string_view slot) {
  std::vector<Input> inputs;
  for (const ValueId value : ClaimInputs(slot, SIZE_MAX))
    inputs.push_back({reads_.emplace_back(value)});
  return inputs;
}

Output OpBuilder::Out(std::string_view slot) {
  const std::span<const ValueId> values = ClaimOutputs(slot, 1);
  SCULL_ENFORCE(!values.empty(), "the output {} is missing", slot);
  return {values[0]};
}

OptionalOutput OpBuilder::OptionalOut(std::string_view slot) {
  const std::span<const ValueId> values = ClaimOutputs(slot, 1);
  return {!values.empty() && used_[values[0]] ? values[0] : kNoValue};
}

std::vector<Output> OpBuilder::Outs(std::string_view slot) {
  std::vector<Output> outputs;
  for (const ValueId value : ClaimOutputs(slot, SIZE_MAX)) outputs.push_back({value});
  return outputs;
}

bool OpBuilder::AllConstant(std::initializer_list<std::string_view> slots) const {
  for (const std::string_view slot : slots) {
    for (const ValueId value : node_.inputs[slot]) {
      if (!graph_.values[value].constant.defined()) return false;
    }
  }
  return true;
}

const Tensor* OpBuilder::Constant(std::string_view slot) {
  SCULL_ENFORCE(AllConstant({slot}), "{} must be a parameter", slot);
  const std::span<const ValueId> values = ClaimInputs(slot, 1);
  return values.empty() ? nullptr : &graph_.values[values[0]].constant;
}

std::vector<ValueId> OpBuilder::Finish() const {
  for (const auto& slot : node_.inputs) {
    if (!Contains(claimed_inputs_, slot.name)) {
      Fail(ErrorCode::kUnsupported, "the input {} is not supported", slot.name);
    }
  }
  for (const auto& slot : node_.outputs) {
    const auto is_used = [&](ValueId value) { return used_[value]; };
    if (!Contains(claimed_outputs_, slot.name) &&
        std::any_of(slot.values.begin(), slot.values.end(), is_used)) {
      Fail(ErrorCode::kUnsupported, "the model reads the output {}, which is not computed",
           slot.name);
    }
  }
  return reads_;
}

}  // namespace scull
