// Internal: the look-up behind LAC's vocabulary, words and phrases.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>

namespace scull::lac {

// Maps strings of code points to numbers, and finds the keys with which a text starts.
class Trie {
 public:
  // An empty key is ignored.
  void Set(std::u32string_view key, int64_t value) {
    Node* node = nullptr;
    for (const char32_t character : key) {
      const Node added = {.id = nodes_.size() + 1, .value = std::nullopt};
      node = &nodes_.try_emplace(Edge(node, character), added).first->second;
    }
    if (node != nullptr) node->value = value;
  }

  // Calls visit(length, value) for each key that is a prefix of `text`, the shortest first.
  template <typename Visitor>
  void ForEachPrefix(std::u32string_view text, const Visitor& visit) const {
    const Node* node = nullptr;
    for (size_t i = 0; i < text.size(); ++i) {
      const auto child = nodes_.find(Edge(node, text[i]));
      if (child == nodes_.end()) return;
      node = &child->second;
      if (node->value) visit(i + 1, *node->value);
    }
  }

  std::optional<int64_t> Find(std::u32string_view key) const {
    std::optional<int64_t> found;
    ForEachPrefix(key, [&](size_t length, int64_t value) {
      if (length == key.size()) found = value;
    });
    return found;
  }

 private:
  struct Node {
    uint64_t id;
    std::optional<int64_t> value;
  };

  // The root is null. A code point has 21 bits.
  static uint64_t Edge(const Node* parent, char32_t character) {
    return (parent != nullptr ? parent->id : 0) << 21 | character;
  }

  std::unordered_map<uint64_t, Node> nodes_;
};

}  // namespace scull::lac
