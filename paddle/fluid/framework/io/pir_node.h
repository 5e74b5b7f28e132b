// Internal: turns an op of PIR's table (pir_operators.h) into a node.
#pragma once

#include <map>

#include "paddle/fluid/framework/io/pir_operators.h"
#include "paddle/fluid/framework/io/pir_scope.h"

namespace scull::io {

// PIR gives many of ProgramDesc's attributes as operands, which are mostly the literals `full` and
// `full_int_array`. Those become attributes again, so that passes and plans can see them.
class PirTranslator {
 public:
  explicit PirTranslator(PirScope& scope) : scope_(scope) {}

  // Reads the op's operands from the scope, and defines its results there.
  Node ToNode(const PirOp& op, const PirOperator& row);

  bool IsLiteral(ValueId value) const { return literals_.contains(value); }

 private:
  void AddOperand(const PirOperand& operand, int64_t id, Node& node) const;
  std::optional<Attribute> AsAttribute(ValueId value, PirOperand::Role role) const;
  void NoteLiteral(Node& node);

  PirScope& scope_;
  // The one number of a `full`, or the integers of a `full_int_array`.
  std::map<ValueId, Attribute> literals_;
};

}  // namespace scull::io
