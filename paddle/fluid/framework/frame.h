// Internal.
#pragma once

#include <span>
#include <variant>

#include "paddle/fluid/framework/graph.h"
#include "paddle/fluid/framework/selected_rows.h"
#include "paddle/fluid/framework/tensor_array.h"

namespace scull {

struct RunState;

// Handles to a node's values, which a Frame resolves without any look-up. The first four are
// tensors.
// clang-format off
struct Input { ValueId id = kNoValue; };
struct OptionalInput { ValueId id = kNoValue; };
struct Output { ValueId id = kNoValue; };
struct OptionalOutput { ValueId id = kNoValue; };
struct AnyInput { ValueId id = kNoValue; ValueKind kind = ValueKind::kOther; };
struct AnyOutput { ValueId id = kNoValue; ValueKind kind = ValueKind::kOther; };
// clang-format on

// In the order of ValueKind.
using Variable = std::variant<Tensor, SelectedRows, TensorArray>;

// The values of one run.
class Frame {
 public:
  Frame(std::span<Variable> values, Allocator& arena, const RunState& state)
      : values_(values), arena_(arena), state_(state) {}

  const RunState& state() const { return state_; }

  const Tensor& operator[](Input input) const { return *Find(input.id); }
  const Tensor* operator[](OptionalInput input) const { return Find(input.id); }
  Tensor* operator[](Output output) const { return Find(output.id); }
  Tensor* operator[](OptionalOutput output) const { return Find(output.id); }

  // T is the alternative of Variable that the handle's kind names.
  template <typename T>
  const T& Get(AnyInput input) const {
    return std::get<T>(values_[input.id]);
  }
  template <typename T>
  T* Get(AnyOutput output) const {
    return &std::get<T>(values_[output.id]);
  }

  // For control flow. Assigning shares memory; releasing leaves a blank value of the same kind.
  void Assign(ValueId to, ValueId from) const { values_[to] = values_[from]; }
  void Release(ValueId value) const;

 private:
  Tensor* Find(ValueId id) const {
    return id != kNoValue ? &std::get<Tensor>(values_[id]) : nullptr;
  }

  std::span<Variable> values_;
  Allocator& arena_;
  const RunState& state_;
};

}  // namespace scull
