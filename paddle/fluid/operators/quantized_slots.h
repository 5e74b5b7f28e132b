// Internal: for operators that take parameters in int8, which int8_readers.cc lists.
#pragma once

#include "paddle/fluid/framework/operator.h"

namespace scull::operators {

// The scales of one of a slot's inputs, on the host. Undefined unless it is quantised.
inline Tensor ScalesOf(const OpBuilder& op, std::string_view slot, size_t index = 0) {
  const Value* value = op.Declared(slot, index);
  return value != nullptr ? value->scales : Tensor();
}

// The same on the context's device, for a table, which is read as it is.
inline Tensor TableScalesOf(const DeviceContext& context, const OpBuilder& op,
                            std::string_view slot, size_t index = 0) {
  const Tensor scales = ScalesOf(op, slot, index);
  return scales.defined() && context.place().is_gpu() ? scales.CopyTo(context, context.place())
                                                      : scales;
}

}  // namespace scull::operators
