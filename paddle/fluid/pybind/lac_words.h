// Internal: from what LAC's networks say about each character, and the user's phrases, to words.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "paddle/fluid/pybind/lac_trie.h"

namespace scull::lac {

// One character's. A label is an index into the caller's list of them.
struct Mark {
  bool starts_word;
  size_t label;
  int64_t weight;
};

struct Word {
  size_t start, end;
  size_t label;    // its last character's
  int64_t weight;  // the largest of its characters'
};

// The first character starts a word whatever its mark.
std::vector<Word> WordsOf(std::span<const Mark> marks);

// Phrases that override the network.
class Phrases {
 public:
  struct Part {
    size_t length;  // at least 1
    std::optional<size_t> label;
  };

  // The parts add up to `text`. It replaces any phrase with the same text.
  void Add(std::u32string_view text, std::vector<Part> parts);

  // From the left, applies the longest phrase at each place that no earlier match covers.
  void Override(std::u32string_view text, std::span<Mark> marks) const;

 private:
  Trie indexes_;
  std::vector<std::vector<Part>> phrases_;
};

}  // namespace scull::lac
