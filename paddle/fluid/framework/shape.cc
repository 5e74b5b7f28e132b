#include "paddle/fluid/framework/shape.h"

#include <algorithm>

namespace scull {
namespace {

void CheckRank(size_t rank) {
  SCULL_ENFORCE(rank <= Shape::kMaxRank, "a tensor has at most {} dimensions, got {}",
                Shape::kMaxRank, rank);
}

}  // namespace

Shape::Shape(std::span<const int64_t> dims) : rank_(static_cast<int>(dims.size())) {
  CheckRank(dims.size());
  std::copy(dims.begin(), dims.end(), dims_);
}

Shape Shape::Append(const Shape& tail) const {
  CheckRank(rank_ + tail.rank_);
  Shape joined = *this;
  for (const int64_t dim : tail) joined.dims_[joined.rank_++] = dim;
  return joined;
}

std::string ToString(const Shape& shape) {
  std::string text;
  for (const int64_t dim : shape) text += fmt::format("{}{}", text.empty() ? "" : ", ", dim);
  return fmt::format("[{}]", text);
}

}  // namespace scull
