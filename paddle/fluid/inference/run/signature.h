// Internal: the inputs of a call, held against those that a graph declares.
#pragma once

#include <set>

#include "paddle/fluid/framework/graph.h"
#include "paddle/fluid/inference/model.h"

namespace scull {

TensorInfo InfoOf(const Value& value, const std::string& name);

class Signature {
 public:
  Signature() = default;
  // A call may also hold the `tolerated` inputs, which are not read.
  explicit Signature(std::vector<TensorInfo> inputs, std::span<const TensorInfo> tolerated = {});

  const std::vector<TensorInfo>& inputs() const { return inputs_; }

  // Puts `given` in the declared order. One that is missing or unknown is an error.
  void Order(const TensorMap& given, std::span<Tensor> ordered) const;
  void CheckDefined(std::span<const Tensor> given) const;
  // Declarations do not bind, but once an operator has refused its input they often explain why.
  // The text is to be appended to that message.
  std::string Differences(std::span<const Tensor> given) const;

 private:
  std::vector<TensorInfo> inputs_;
  std::set<std::string> accepted_;
};

}  // namespace scull
