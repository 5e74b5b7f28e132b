#include "paddle/fluid/framework/io/pir_node.h"

#include <algorithm>

namespace scull::io {
namespace {

using Integers = std::vector<int64_t>;

// Each reader gets a copy of a literal, so a longer list stays a tensor.
constexpr size_t kLongestLiteral = 1024;

Attributes TranslateAttributes(const Attributes& given, const PirOperator& row) {
  Attributes attributes;
  for (const auto& [name, value] : given) {
    std::string_view spelling = name;
    for (const PirOperator::Renamed& renamed : row.renamed) {
      if (renamed.from == name) spelling = renamed.to;
    }
    attributes.Set(spelling, value);
  }
  if (row.fixed.name != nullptr) attributes.Set(row.fixed.name, row.fixed.value);
  return attributes;
}

}  // namespace

Node PirTranslator::ToNode(const PirOp& op, const PirOperator& row) {
  SCULL_ENFORCE(op.operands.size() == row.operand_count(), "expected {} operands, got {}",
                row.operand_count(), op.operands.size());
  SCULL_ENFORCE(op.bodies.empty(), "expected no regions, got {}", op.bodies.size());
  Node node{.type = std::string(row.type),
            .source_type = op.name,
            .attributes = TranslateAttributes(op.attributes, row)};
  for (size_t i = 0; i < op.operands.size(); ++i) AddOperand(row.operands[i], op.operands[i], node);

  std::span<const PirValue> results = op.results;
  for (const char* slot : row.results) {
    if (slot == nullptr) break;
    SCULL_ENFORCE(!results.empty(), "the result {} is missing", slot);
    node.outputs.Set(slot, scope_.Define(results.first(1)));
    results = results.subspan(1);
  }
  // No operator claims this slot, so a plan fails if anything reads it.
  node.outputs.Set("Intermediate", scope_.Define(results));
  NoteLiteral(node);
  return node;
}

void PirTranslator::AddOperand(const PirOperand& operand, int64_t id, Node& node) const {
  const std::vector<ValueId> values = scope_.Read(id);
  if (operand.role == PirOperand::kUnread) return;
  if (operand.role != PirOperand::kTensors) {
    SCULL_ENFORCE(id != 0, "the operand that gives {} is missing", operand.attribute);
    if (values.empty()) return node.attributes.Set(operand.attribute, Integers());
    if (auto literal = values.size() == 1 ? AsAttribute(values[0], operand.role) : std::nullopt) {
      return node.attributes.Set(operand.attribute, *std::move(literal));
    }
  }
  node.inputs.Set(operand.slot, values);
}

std::optional<Attribute> PirTranslator::AsAttribute(ValueId value, PirOperand::Role role) const {
  const auto found = literals_.find(value);
  if (found == literals_.end()) return std::nullopt;
  const Attribute& literal = found->second;
  const auto* integers = std::get_if<Integers>(&literal);
  if (role == PirOperand::kList && integers == nullptr) {
    return std::vector{std::get<double>(literal)};
  }
  if (role == PirOperand::kScalar && integers != nullptr && integers->size() == 1) {
    return integers->front();
  }
  return literal;
}

void PirTranslator::NoteLiteral(Node& node) {
  const ValueId out = node.outputs.Single("Out");
  if (node.source_type == "full_int_array") {
    const auto integers = node.attributes.Get<Integers>("values");
    node.attributes.Set("shape", Integers{std::ssize(integers)});
    if (integers.size() <= kLongestLiteral) literals_.emplace(out, integers);
  } else if (node.source_type == "full") {
    const auto shape = node.attributes.Get<Integers>("shape");
    const auto value = node.attributes.Get<double>("value");
    if (std::count(shape.begin(), shape.end(), 1) == std::ssize(shape))
      literals_.emplace(out, value);
  }
}

}  // namespace scull::io
