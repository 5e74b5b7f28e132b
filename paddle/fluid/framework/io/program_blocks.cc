#include "paddle/fluid/framework/io/program_blocks.h"

#include "paddle/fluid/platform/enforce.h"

namespace scull::io {
namespace {

constexpr int kMaxDepth = 32;

void CheckBlock(const proto::Program& program, int index, int depth, std::vector<bool>& seen) {
  SCULL_ENFORCE(index >= 0 && index < program.blocks_size(),
                "an operator runs block {}, but the program has {} blocks", index,
                program.blocks_size());
  SCULL_ENFORCE(!seen[index], "block {} is nested in itself, or is the body of two operators",
                index);
  SCULL_ENFORCE(depth <= kMaxDepth, "blocks are nested more than {} deep", kMaxDepth);
  seen[index] = true;
  for (const proto::Op& op : program.blocks(index).ops()) {
    for (const int body : BodiesOf(op)) CheckBlock(program, body, depth + 1, seen);
  }
}

}  // namespace

std::vector<int> BodiesOf(const proto::Op& op) {
  std::vector<int> bodies;
  for (const proto::Attribute& attribute : op.attributes()) {
    if (attribute.type() == proto::Attribute::BLOCK) {
      bodies.push_back(attribute.block());
    } else if (attribute.type() == proto::Attribute::BLOCKS) {
      bodies.insert(bodies.end(), attribute.block_list().begin(), attribute.block_list().end());
    }
  }
  return bodies;
}

void CheckNesting(const proto::Program& program) {
  std::vector<bool> seen(program.blocks_size());
  CheckBlock(program, 0, 0, seen);
}

std::set<std::string_view> OuterWrites(const proto::Program& program, const proto::Op& op) {
  std::set<std::string_view> outer;
  for (const int index : BodiesOf(op)) {
    const proto::Block& body = program.blocks(index);
    std::set<std::string_view> written;
    for (const proto::Op& inner : body.ops()) {
      for (const proto::Op::Slot& slot : inner.outputs()) {
        written.insert(slot.variables().begin(), slot.variables().end());
      }
      written.merge(OuterWrites(program, inner));
    }
    for (const proto::Variable& local : body.variables()) written.erase(local.name());
    outer.merge(written);
  }
  return outer;
}

}  // namespace scull::io
