// Internal: what the lookup_layer_norm operator and the pass that makes it agree on.
#pragma once

#include <cstddef>

namespace scull::operators {

inline constexpr size_t kMostLookupTables = 8;

}  // namespace scull::operators
