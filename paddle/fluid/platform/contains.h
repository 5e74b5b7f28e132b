// Internal.
#pragma once

#include <algorithm>
#include <iterator>

namespace scull {

template <typename Range, typename T>
bool Contains(const Range& range, const T& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

}  // namespace scull
