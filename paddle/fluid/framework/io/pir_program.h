// Internal: a PIR program (Paddle 3's NAME.json) as the file states it, without the JSON.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "paddle/fluid/framework/graph.h"
#include "paddle/fluid/framework/limits.h"

namespace scull::io {

// The declaration of an op's result or of a block's argument.
struct PirValue {
  int64_t id = 0;
  // One, or the members of a list. What no Tensor can hold is of the kind kOther.
  std::vector<Value> tensors;
};

struct PirBlock;

// A parameter is the op "builtin.parameter", with the attributes `name` and `persistable`.
struct PirOp {
  // Paddle's operators go without their dialect: "conv2d", but "builtin.combine" and "cf.yield".
  std::string name;
  std::vector<int64_t> operands;  // ids; 0 for an absent one
  std::vector<PirValue> results;
  // Element types have ProgramDesc's codes, and "that of the input" is -1.
  Attributes attributes;
  std::vector<PirBlock> bodies;  // one for each region
};

struct PirBlock {
  std::vector<PirValue> arguments;
  std::vector<PirOp> ops;
};

// The main block. Bodies nest only as deep as `limits` allow, so it is safe to recurse into them.
PirBlock ParsePir(std::string_view json, const Limits& limits);

// Throws `error` again, with the op's position in its block, from 0, and its name if that is known.
[[noreturn]] void RethrowAtOp(size_t index, std::string_view name, const Error& error);

}  // namespace scull::io
