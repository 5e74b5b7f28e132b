// Internal: slots that hold any number of tensors.
#pragma once

#include <span>
#include <vector>

#include "paddle/fluid/framework/frame.h"

namespace scull::operators {

// The tensors of such a slot, as functors take them.
inline std::span<const Tensor* const> TensorList(const Frame& frame, const std::vector<Input>& slot,
                                                 Scratch& scratch) {
  const std::span<const Tensor*> list = scratch.TakeHost<const Tensor*>(std::ssize(slot));
  for (size_t i = 0; i < slot.size(); ++i) list[i] = &frame[slot[i]];
  return list;
}

inline std::span<Tensor* const> TensorList(const Frame& frame, const std::vector<Output>& slot,
                                           Scratch& scratch) {
  const std::span<Tensor*> list = scratch.TakeHost<Tensor*>(std::ssize(slot));
  for (size_t i = 0; i < slot.size(); ++i) list[i] = frame[slot[i]];
  return list;
}

}  // namespace scull::operators
