#include "paddle/fluid/framework/frame.h"

namespace scull {

void Frame::Release(ValueId value) const {
  Variable& variable = values_[value];
  if (auto* tensor = std::get_if<Tensor>(&variable)) {
    *tensor = Tensor(arena_);
  } else if (auto* sparse = std::get_if<SelectedRows>(&variable)) {
    *sparse = {.rows = Tensor(arena_), .value = Tensor(arena_)};
  } else {
    variable = TensorArray();
  }
}

}  // namespace scull
