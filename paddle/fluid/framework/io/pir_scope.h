// Internal: what the ids of a PIR program stand for, as its ops are read in order.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "paddle/fluid/framework/io/pir_program.h"

namespace scull::io {

// An id stands for one value of the graph, or for several if it is a list. It is defined once, and
// seen from there to the end of its block. The id 0 stands for nothing.
class PirScope {
 public:
  PirScope(Graph& graph, const Limits& limits) : graph_(graph), limits_(limits) {}

  // Adds the declared values to the graph, and returns them all in one list.
  std::vector<ValueId> Define(std::span<const PirValue> declared);
  // Makes `id` a name for values that are in the graph already.
  void Alias(int64_t id, std::vector<ValueId> values);

  // The values of all these ids, in one list.
  std::vector<ValueId> Read(std::span<const int64_t> ids) const;
  std::vector<ValueId> Read(int64_t id) const { return Read(std::span(&id, 1)); }
  ValueId ReadOne(int64_t id) const;

  // What is defined between these two is not seen afterwards.
  void OpenBlock() { open_.emplace_back(); }
  void CloseBlock();

 private:
  Graph& graph_;
  const Limits& limits_;
  // A short file can name a long list many times, so what is read counts towards its size.
  mutable int64_t bytes_read_ = 0;
  std::map<int64_t, std::optional<std::vector<ValueId>>> ids_;  // nothing once its block is closed
  std::vector<std::vector<int64_t>> open_;                      // the ids of each open block
};

}  // namespace scull::io
