// Internal: how each op of PIR is written in ProgramDesc, whose names scull's operators go by.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace scull::io {

struct PirOperand {
  enum Role {
    kNone,     // past the op's last operand
    kTensors,  // one, a list, or none
    kScalar,   // a number: an attribute if it is a literal, and else a tensor
    kList,     // the same for a list of integers
    kUnread,   // it has no effect on the results
  };

  constexpr PirOperand() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): most entries of the table are just a name
  constexpr PirOperand(const char* tensors) : role(kTensors), slot(tensors) {}
  constexpr PirOperand(Role its_role, const char* if_literal, const char* if_computed)
      : role(its_role), attribute(if_literal), slot(if_computed) {}

  Role role = kNone;
  const char* attribute = nullptr;
  const char* slot = nullptr;
};

struct PirOperator {
  struct Renamed {
    std::string_view from;
    std::string_view to;
  };
  struct Fixed {
    const char* name = nullptr;
    int64_t value = 0;
  };

  size_t operand_count() const;

  std::string_view name;
  std::string_view type;
  PirOperand operands[5] = {"X"};
  // The slots of the first results. Any further ones are not computed.
  const char* results[3] = {"Out"};
  // Other attributes keep their names.
  Renamed renamed[2] = {};
  Fixed fixed = {};
};

std::span<const PirOperator> PirOperators();

// Null for an op that scull lacks. NAME_, which Paddle may run in place, is NAME if it has as many
// operands.
const PirOperator* FindPirOperator(std::string_view name, size_t operands);

}  // namespace scull::io
