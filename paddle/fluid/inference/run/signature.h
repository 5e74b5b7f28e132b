// Internal: the inputs of a call, held against those that a graph declares.
#pragma once

#include "paddle/fluid/framework/graph.h"
#include "paddle/fluid/inference/model.h"

namespace scull {

TensorInfo InfoOf(const Value& value, const std::string& name);

// Puts `inputs` in the declared order. One that is missing is an error, and so is one that is
// neither declared nor `tolerated`.
void OrderInputs(const std::vector<TensorInfo>& declared, const TensorMap& inputs,
                 std::span<Tensor> ordered, const std::vector<TensorInfo>& tolerated = {});

void CheckDefined(const std::vector<TensorInfo>& declared, std::span<const Tensor> inputs);

// Declarations do not bind, but once an operator has refused its input they often explain why. The
// text is to be appended to that message.
std::string DifferencesFromDeclared(const std::vector<TensorInfo>& declared,
                                    std::span<const Tensor> inputs);

}  // namespace scull
