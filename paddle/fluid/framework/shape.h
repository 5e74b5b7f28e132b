// Public.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "paddle/fluid/platform/enforce.h"

namespace scull {

// The dimensions of a tensor, outermost first. It never allocates. Rank 0 is a scalar.
class Shape {
 public:
  static constexpr int kMaxRank = 9;

  Shape() = default;
  Shape(std::initializer_list<int64_t> dims) : Shape(std::span(dims.begin(), dims.size())) {}
  explicit Shape(std::span<const int64_t> dims);

  int rank() const { return rank_; }
  int64_t operator[](int axis) const { return dims_[axis]; }
  int64_t& operator[](int axis) { return dims_[axis]; }
  int64_t back() const { return dims_[rank_ - 1]; }
  const int64_t* begin() const { return dims_; }
  const int64_t* end() const { return dims_ + rank_; }

  // The product of the dimensions in [first, last).
  int64_t Product(int first, int last) const {
    int64_t product = 1;
    for (int axis = first; axis < last; ++axis) product *= dims_[axis];
    return product;
  }
  int64_t numel() const { return Product(0, rank_); }

  // The dimensions in [first, last).
  Shape Slice(int first, int last) const { return Shape(std::span(dims_ + first, dims_ + last)); }
  // These dimensions, then those of `tail`.
  Shape Append(const Shape& tail) const;

  bool operator==(const Shape& other) const = default;

 private:
  int rank_ = 0;
  int64_t dims_[kMaxRank] = {};
};

// "[2, 3]".
std::string ToString(const Shape& shape);

}  // namespace scull

template <>
struct fmt::formatter<scull::Shape> : scull::ToStringFormatter {};
