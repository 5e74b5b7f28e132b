// Internal: for a family of operators that one class serves from a table.
#pragma once

#include <algorithm>
#include <string_view>

#include "paddle/fluid/framework/operator.h"

namespace scull::operators {

// The row whose `type` is that of the operator, or of the one that it is the gradient of.
template <typename Row, size_t kRows>
const Row& RowOf(const Row (&table)[kRows], const OpBuilder& op) {
  std::string_view type = op.type();
  if (op.is_gradient()) type = type.substr(0, type.rfind('_'));
  return *std::find_if(table, table + kRows, [&](const Row& row) { return row.type == type; });
}

}  // namespace scull::operators
