// Public: how much a model or an input may ask for. See docs/limits.md.
//
//   const scull::Model model(path, {.limits = {.tensor_bytes = int64_t{64} << 30}});
#pragma once

#include <cstdint>
#include <string_view>

namespace scull {

// Past one of these, an Error names it. A tensor's rank has a fixed limit, Shape::kMaxRank.
struct Limits {
  // Sets the member of that name. Throws if there is none, or if `value` is out of its range.
  void Set(std::string_view name, int64_t value);

  // The size of the program file, without the weights.
  int64_t program_bytes = int64_t{256} << 20;
  // How deep loops and branches lie within each other.
  int64_t nesting = 32;
  // The size of any one tensor: a parameter, an array of a file, a result, or scratch memory.
  int64_t tensor_bytes = int64_t{16} << 30;
  // The turns of all loops in one run.
  int64_t loop_iterations = 1'000'000;
};

// Reads "NAME=VALUE,NAME=VALUE". A value may end in K, M, G or T, which are powers of 1024.
Limits ParseLimits(std::string_view text);

}  // namespace scull
