// Public.
#pragma once

#include <string>
#include <string_view>

#include "paddle/fluid/platform/enforce.h"

namespace scull {

// Where memory lives and kernels run.
class Place {
 public:
  constexpr Place() = default;

  static constexpr Place Cpu() { return {}; }
  static constexpr Place Gpu(int index = 0) { return {true, index}; }
  // "cpu", "gpu" or "gpu:N".
  static Place Parse(std::string_view text);

  constexpr bool is_cpu() const { return !gpu_; }
  constexpr bool is_gpu() const { return gpu_; }
  constexpr int index() const { return index_; }

  friend constexpr bool operator==(Place, Place) = default;

 private:
  constexpr Place(bool gpu, int index) : gpu_(gpu), index_(index) {}

  bool gpu_ = false;
  int index_ = 0;
};

std::string ToString(Place place);

}  // namespace scull

template <>
struct fmt::formatter<scull::Place> : scull::ToStringFormatter {};
