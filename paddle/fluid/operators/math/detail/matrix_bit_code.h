// Internal: what the devices, and hierarchical_sigmoid, share of matrix_bit_code.
#pragma once

#include "paddle/fluid/operators/math/detail/item_loop.h"
#include "paddle/fluid/operators/math/detail/picked_rows.h"
#include "paddle/fluid/operators/math/matrix_bit_code.h"

namespace scull::math::detail {

// A code table written out. Past the end of a path, the node is kNoRow and the bit is clear.
struct Paths {
  Matrix<int64_t> nodes;
  bool* bits;
};

// Declares the table's tensors, and checks that all nodes are below `height`.
template <typename Context>
Paths TracePaths(const Context& context, ArgumentCheck& check, const CodeTable& table,
                 int64_t height, Scratch& scratch);

// For each position.
struct TraceSimplePaths {
  static constexpr char kMessage[] =
      "matrix_bit_code: the label {} in row {} is outside the {} classes";

  SCULL_HOST_DEVICE Fault operator()(Item item) const {
    const auto [row, column, i] = item;
    const int64_t label = labels[row];
    const bool bad = label < 0 || label >= classes;
    const int64_t code = bad ? 0 : (label + classes) >> column;
    paths.nodes.data[i] = code > 1 ? (code >> 1) - 1 : kNoRow;
    paths.bits[i] = code > 1 && (code & 1) != 0;
    return {bad, label, row, classes};
  }

  const int64_t* labels;
  int64_t classes;
  Paths paths;
};

// For each sample.
struct TraceCustomPaths {
  static constexpr char kMessage[] =
      "matrix_bit_code: the node {} in row {} is outside the {} nodes";

  SCULL_HOST_DEVICE Fault operator()(Item item) const {
    const int64_t row = item.row;
    Fault fault;
    bool ended = false;
    for (int64_t i = row * paths.nodes.columns; i < (row + 1) * paths.nodes.columns; ++i) {
      if (!ended && nodes[i] >= height) fault = {true, nodes[i], row, height};
      ended = ended || nodes[i] < 0 || fault.found;
      paths.nodes.data[i] = ended ? kNoRow : nodes[i];
      paths.bits[i] = !ended && bits[i] != 0;
    }
    return fault;
  }

  const int64_t* nodes;
  const int64_t* bits;
  int64_t height;
  Paths paths;
};

// For each sample.
template <typename T>
struct SumSetBits {
  SCULL_HOST_DEVICE void operator()(Item item) const {
    const int64_t row = item.row;
    double sum = 0;
    for (int64_t j = 0; j < t.columns; ++j) sum += bits[row * t.columns + j] ? t[row][j] : 0;
    sums[row] = static_cast<T>(scale * sum);
  }

  const bool* bits;
  Matrix<const T> t;
  double scale;
  T* sums;
};

// For each position.
template <typename T>
struct SubtractBits {
  SCULL_HOST_DEVICE void operator()(Item item) const {
    t[item.index] -= static_cast<T>(bits[item.index]);
  }

  const bool* bits;
  T* t;
};

}  // namespace scull::math::detail
