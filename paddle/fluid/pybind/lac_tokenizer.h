// Internal: turns text into the tokens that LAC's networks read.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "paddle/fluid/pybind/lac_trie.h"

namespace scull::lac {

struct Tokens {
  std::vector<int64_t> ids;
  std::vector<size_t> lengths;  // in characters
};

struct Tokenizer {
  Trie vocabulary;
  int64_t unknown_id = 0;
  // Without these words, every token is a character. With them, the text is first cut into pieces,
  // and a piece that is in the vocabulary is one token.
  std::optional<Trie> words;
  // The best cut has the largest sum of ln(length) - piece_cost; a word's frequency plays no part.
  double piece_cost = 0;

  void Append(std::u32string_view text, Tokens& tokens) const;
};

}  // namespace scull::lac
