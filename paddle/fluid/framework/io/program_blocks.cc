#include "paddle/fluid/framework/io/program_blocks.h"

#include "paddle/fluid/framework/io/parsed_program.h"

namespace scull::io {
namespace {

// No operator comes near these, and the work on one grows faster than they do.
constexpr int kMostSlotsAndAttributes = 1024;
constexpr size_t kMostBodies = 16;

void CheckBlock(const proto::Program& program, int index, int depth, const Limits& limits,
                std::vector<bool>& seen) {
  SCULL_ENFORCE(index >= 0 && index < program.blocks_size(),
                "an operator runs block {}, but the program has {} blocks", index,
                program.blocks_size());
  SCULL_ENFORCE(!seen[index], "block {} is nested in itself, or is the body of two operators",
                index);
  CheckDepth(depth, limits);
  seen[index] = true;
  for (const proto::Op& op : program.blocks(index).ops()) {
    const int parts = op.inputs_size() + op.outputs_size() + op.attributes_size();
    SCULL_ENFORCE(parts <= kMostSlotsAndAttributes,
                  "{}: an operator has at most {} slots and attributes, got {}", op.type(),
                  kMostSlotsAndAttributes, parts);
    const std::vector<int> bodies = BodiesOf(op);
    SCULL_ENFORCE(bodies.size() <= kMostBodies, "{}: an operator runs at most {} blocks, got {}",
                  op.type(), kMostBodies, bodies.size());
    for (const int body : bodies) CheckBlock(program, body, depth + 1, limits, seen);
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

void CheckNesting(const proto::Program& program, const Limits& limits) {
  std::vector<bool> seen(program.blocks_size());
  CheckBlock(program, 0, 0, limits, seen);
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
