// Internal: lists of edges turned into trees that can be walked without a stack.
#pragma once

#include "paddle/fluid/operators/math/detail/item_loop.h"

namespace scull::math::detail {

inline constexpr int32_t kNoNode = -1;

// Its links are rows of its own tree.
struct TreeNode {
  int32_t parent = kNoNode;
  int32_t first_child = kNoNode;
  int32_t last_child = kNoNode;
  int32_t next_sibling = kNoNode;
  int32_t elder_siblings = 0;
  int32_t children = 0;
  bool present = false;  // whether the root reaches it; a spare row has no links
};

// Visits a node and its descendants at a depth below `levels`, each before its children.
struct TreeWalk {
  // False if there is none left.
  SCULL_HOST_DEVICE bool Advance() {
    if (depth + 1 < levels && tree[node].first_child != kNoNode) {
      node = tree[node].first_child;
      ++depth;
      return true;
    }
    for (; depth > 0 && tree[node].next_sibling == kNoNode; --depth) node = tree[node].parent;
    if (depth > 0) node = tree[node].next_sibling;
    return depth > 0;
  }

  const TreeNode* tree;
  int64_t levels;
  int32_t node;
  int32_t depth = 0;
};

// For each tree.
struct LinkTrees {
  static constexpr char kMessage[] =
      "tree2col: the edges of sample {} must be a tree on the nodes 1 to {}, but node {} is out "
      "of range, has two parents or descends from a cycle";

  SCULL_HOST_DEVICE Fault operator()(Item item) const {
    const int64_t sample = item.row;
    TreeNode* const tree = nodes + sample * rows;
    const int32_t* const pairs = edges + sample * max_edges * 2;
    for (int64_t v = 0; v < rows; ++v) tree[v] = TreeNode();
    int64_t count = 0;
    while (count < max_edges && pairs[2 * count] != 0 && pairs[2 * count + 1] != 0) ++count;
    const int64_t size = count < rows ? count + 1 : rows;

    for (int64_t i = 0; i < 2 * count; i += 2) {
      const int32_t from = pairs[i];
      const int32_t to = pairs[i + 1];
      if (from < 1 || from > size) return {true, sample, size, from};
      if (to < 1 || to > size || tree[to - 1].parent != kNoNode) return {true, sample, size, to};
      Adopt(tree, from - 1, to - 1);
    }
    // With one parent each, what the root does not reach hangs from a cycle.
    for (int32_t root = 0; root < size; ++root) {
      if (tree[root].parent != kNoNode) continue;
      TreeWalk walk = {tree, size, root};
      do {
        tree[walk.node].present = true;
      } while (walk.Advance());
    }
    for (int64_t v = 0; v < size; ++v) {
      if (!tree[v].present) return {true, sample, size, v + 1};
    }
    return {};
  }

  SCULL_HOST_DEVICE static void Adopt(TreeNode* tree, int32_t parent, int32_t child) {
    TreeNode& above = tree[parent];
    (above.children == 0 ? above.first_child : tree[above.last_child].next_sibling) = child;
    above.last_child = child;
    tree[child].parent = parent;
    tree[child].elder_siblings = above.children++;
  }

  const int32_t* edges;
  int64_t max_edges;
  int64_t rows;
  TreeNode* nodes;
};

}  // namespace scull::math::detail
