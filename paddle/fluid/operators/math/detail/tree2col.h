// Internal: what the devices share of tree2col. Both directions gather, for a few features of one
// node: forward from its descendants, and backward from its ancestors.
#pragma once

#include <type_traits>

#include "paddle/fluid/operators/math/detail/tree_links.h"
#include "paddle/fluid/operators/math/tree2col.h"

namespace scull::math::detail {

// The features of one item: enough to fill a CPU's vectors, or one for each lane of a GPU.
template <typename Context>
inline constexpr int kPatchColumns = std::is_same_v<Context, CpuContext> ? 64 : 1;

// The trees of a batch, each in `rows` nodes.
struct Forest {
  const TreeNode* nodes;
  int64_t rows;
  int64_t features;
  int64_t max_depth;
};

template <int kColumns>
struct PatchItem {
  SCULL_HOST_DEVICE PatchItem(const Forest& forest, Item item)
      : row(item.row),
        first(item.column * kColumns),
        count(kColumns > 1 && forest.features - first < kColumns ? forest.features - first
                                                                 : kColumns),
        node(static_cast<int32_t>(row % forest.rows)),
        tree(forest.nodes + (row - node)) {}

  int64_t row;    // in the whole batch
  int64_t first;  // feature
  int64_t count;
  int32_t node;
  const TreeNode* tree;
};

template <typename T>
struct MemberWeights {
  SCULL_HOST_DEVICE MemberWeights(const TreeNode* tree, int32_t node, int64_t depth,
                                  int64_t max_depth) {
    if (depth == 0) return;
    const int32_t others = tree[tree[node].parent].children - 1;
    const T place =
        others == 0 ? T{0.5} : static_cast<T>(tree[node].elder_siblings) / static_cast<T>(others);
    const T below = static_cast<T>(depth) / static_cast<T>(max_depth);
    top = static_cast<T>(max_depth - depth) / static_cast<T>(max_depth);
    left = below * place;
    right = below * (1 - left);
  }

  T left = 0;
  T right = 0;
  T top = 1;
};

template <typename T, int kColumns>
struct GatherPatches {
  SCULL_HOST_DEVICE void operator()(Item where) const {
    const PatchItem<kColumns> item(forest, where);
    T left[kColumns] = {}, right[kColumns] = {}, top[kColumns] = {};
    TreeWalk walk = {item.tree, forest.max_depth, item.node};
    for (bool more = item.tree[item.node].present; more; more = walk.Advance()) {
      const MemberWeights<T> weights(item.tree, walk.node, walk.depth, forest.max_depth);
      const T* const member = x + (item.row - item.node + walk.node) * forest.features + item.first;
      for (int64_t f = 0; f < item.count; ++f) {
        left[f] += weights.left * member[f];
        right[f] += weights.right * member[f];
        top[f] += weights.top * member[f];
      }
    }
    T* const out = patches + 3 * (item.row * forest.features + item.first);
    for (int64_t f = 0; f < item.count; ++f) {
      out[3 * f] = left[f];
      out[3 * f + 1] = right[f];
      out[3 * f + 2] = top[f];
    }
  }

  Forest forest;
  const T* x;
  T* patches;
};

template <typename T, int kColumns>
struct GatherFromAncestors {
  SCULL_HOST_DEVICE void operator()(Item where) const {
    const PatchItem<kColumns> item(forest, where);
    T sums[kColumns] = {};
    int32_t above = item.tree[item.node].present ? item.node : kNoNode;
    for (int64_t depth = 0; depth < forest.max_depth && above != kNoNode; ++depth) {
      const MemberWeights<T> weights(item.tree, item.node, depth, forest.max_depth);
      const T* const patch =
          dpatches + 3 * ((item.row - item.node + above) * forest.features + item.first);
      for (int64_t f = 0; f < item.count; ++f) {
        sums[f] += weights.left * patch[3 * f] + weights.right * patch[3 * f + 1] +
                   weights.top * patch[3 * f + 2];
      }
      above = item.tree[above].parent;
    }
    T* const out = dx + item.row * forest.features + item.first;
    for (int64_t f = 0; f < item.count; ++f) out[f] = sums[f];
  }

  Forest forest;
  const T* dpatches;
  T* dx;
};

}  // namespace scull::math::detail
