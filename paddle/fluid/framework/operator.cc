#include "paddle/fluid/framework/operator.h"

#include <algorithm>
#include <cstdint>

#include "paddle/fluid/platform/contains.h"

namespace scull {
namespace {

std::span<const ValueId> Claim(const Slots& slots, std::string_view slot, size_t most,
                               std::vector<std::string>& claimed) {
  const std::span<const ValueId> values = slots[slot];
  SCULL_ENFORCE(values.size() <= most, "{} must name one variable, got {}", slot, values.size());
  claimed.emplace_back(slot);
  return values;
}

void CheckKind(const Graph& graph, std::string_view slot, std::span<const ValueId> values,
               ValueKind kind) {
  constexpr const char* kNames[] = {"a dense tensor", "selected rows", "a tensor array"};
  for (const ValueId value : values) {
    if (graph.values[value].kind == kind) continue;
    Fail(ErrorCode::kUnsupported, "{} must be {}, and {} is not", slot,
         kNames[static_cast<int>(kind)], graph.values[value].name);
  }
}

}  // namespace

std::span<const ValueId> OpBuilder::ClaimInputs(std::string_view slot, size_t most) {
  const std::span<const ValueId> values = Claim(node_.inputs, slot, most, claimed_inputs_);
  CheckKind(scope_.graph, slot, values, ValueKind::kTensor);
  return values;
}

std::span<const ValueId> OpBuilder::ClaimOutputs(std::string_view slot, size_t most) {
  const std::span<const ValueId> values = Claim(node_.outputs, slot, most, claimed_outputs_);
  CheckKind(scope_.graph, slot, values, ValueKind::kTensor);
  return values;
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
  return {!values.empty() && scope_.used[values[0]] ? values[0] : kNoValue};
}

std::vector<Output> OpBuilder::Outs(std::string_view slot) {
  std::vector<Output> outputs;
  for (const ValueId value : ClaimOutputs(slot, SIZE_MAX)) outputs.push_back({value});
  return outputs;
}

std::vector<AnyInput> OpBuilder::AnyIns(std::string_view slot) {
  std::vector<AnyInput> inputs;
  for (const ValueId value : Claim(node_.inputs, slot, SIZE_MAX, claimed_inputs_)) {
    inputs.push_back({reads_.emplace_back(value), scope_.graph.values[value].kind});
  }
  return inputs;
}

std::vector<AnyOutput> OpBuilder::AnyOuts(std::string_view slot) {
  std::vector<AnyOutput> outputs;
  for (const ValueId value : Claim(node_.outputs, slot, SIZE_MAX, claimed_outputs_)) {
    outputs.push_back({value, scope_.graph.values[value].kind});
  }
  return outputs;
}

AnyInput OpBuilder::In(std::string_view slot, ValueKind kind) {
  SCULL_ENFORCE(node_.inputs[slot].size() == 1, "the input {} must name one variable", slot);
  CheckKind(scope_.graph, slot, node_.inputs[slot], kind);
  return AnyIns(slot)[0];
}

AnyOutput OpBuilder::Out(std::string_view slot, ValueKind kind) {
  SCULL_ENFORCE(node_.outputs[slot].size() == 1, "the output {} must name one variable", slot);
  CheckKind(scope_.graph, slot, node_.outputs[slot], kind);
  return AnyOuts(slot)[0];
}

Routine OpBuilder::Body(size_t index, size_t count) {
  SCULL_ENFORCE(node_.blocks.size() == count, "expected {} nested block(s), got {}", count,
                node_.blocks.size());
  Routine body(scope_, node_.blocks[index]);
  reads_.insert(reads_.end(), body.captures().begin(), body.captures().end());
  return body;
}

bool OpBuilder::AllConstant(std::initializer_list<std::string_view> slots) const {
  for (const std::string_view slot : slots) {
    for (const ValueId value : node_.inputs[slot]) {
      if (!scope_.graph.values[value].constant.defined()) return false;
    }
  }
  return true;
}

const Tensor* OpBuilder::Constant(std::string_view slot) {
  SCULL_ENFORCE(AllConstant({slot}), "{} must be a parameter", slot);
  const std::span<const ValueId> values = ClaimInputs(slot, 1);
  return values.empty() ? nullptr : &scope_.graph.values[values[0]].constant;
}

std::vector<const Tensor*> OpBuilder::Constants(std::string_view slot) {
  SCULL_ENFORCE(AllConstant({slot}), "{} must be parameters", slot);
  std::vector<const Tensor*> constants;
  for (const ValueId value : ClaimInputs(slot, SIZE_MAX))
    constants.push_back(&scope_.graph.values[value].constant);
  return constants;
}

const Value* OpBuilder::Declared(std::string_view slot, size_t index) const {
  const std::span<const ValueId> values = node_.inputs[slot];
  return index < values.size() ? &scope_.graph.values[values[index]] : nullptr;
}

std::vector<ValueId> OpBuilder::Finish() const {
  for (const auto& slot : node_.inputs) {
    if (!Contains(claimed_inputs_, slot.name) && !is_gradient()) {
      Fail(ErrorCode::kUnsupported, "the input {} is not supported", slot.name);
    }
  }
  for (const auto& slot : node_.outputs) {
    const auto is_used = [&](ValueId value) { return scope_.used[value]; };
    if (!Contains(claimed_outputs_, slot.name) &&
        std::any_of(slot.values.begin(), slot.values.end(), is_used)) {
      Fail(ErrorCode::kUnsupported, "the model reads the output {}, which is not computed",
           slot.name);
    }
  }
  return reads_;
}

}  // namespace scull
