// Public.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "paddle/fluid/platform/device_context.h"

namespace scull {

// Sequence i covers the items [offsets[i], offsets[i + 1]).
using Offsets = std::span<const int64_t>;

// "Levels of detail": how a tensor's rows group into sequences, and those into longer ones. The
// last level indexes rows; an outer one indexes the sequences of the next. {{0, 2, 2, 5}} is three
// sequences of 2, 0 and 3 rows.
//
// It is immutable, so copies share their memory. Every level starts at 0 and never decreases.
class Lod {
 public:
  static constexpr int kMaxLevels = 7;

  Lod() = default;
  Lod(std::initializer_list<std::initializer_list<int64_t>> levels);
  // Copies the offsets. A kernel passes its context's host_cache().
  explicit Lod(std::span<const Offsets> levels, Allocator& allocator = AlignedAllocator());
  explicit Lod(Offsets level, Allocator& allocator = AlignedAllocator())
      : Lod(std::span(&level, 1), allocator) {}

  int levels() const { return levels_; }
  bool empty() const { return levels_ == 0; }
  Offsets operator[](int level) const {
    return {table() + table()[level], table() + table()[level + 1]};
  }
  Offsets back() const { return (*this)[levels_ - 1]; }

  // Throws unless each level ends at the size of the next, and the last one at `rows`.
  void CheckCovers(int64_t rows) const;

  // The same offsets with a copy on the context's device, which spares each kernel an upload.
  Lod WithDeviceCopy(const DeviceContext& context) const;
  // One level where the context's kernels can read it.
  const int64_t* OnDevice(int level, const DeviceContext& context, Scratch& scratch) const;

  bool operator==(const Lod& other) const;

 private:
  // Where each level starts and the last one ends, then the levels themselves.
  const int64_t* table() const { return reinterpret_cast<const int64_t*>(host_.data()); }

  Allocation host_;
  Allocation device_;
  int levels_ = 0;
};

// "{{0, 2, 5}}", with long levels cut short.
std::string ToString(const Lod& lod);

}  // namespace scull

template <>
struct fmt::formatter<scull::Lod> : scull::ToStringFormatter {};
