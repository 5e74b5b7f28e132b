#include "paddle/fluid/pybind/lac_tokenizer.h"

#include <cmath>

namespace scull::lac {
namespace {

// For each place, the length of the first piece in the best cut of the text from there on.
std::vector<size_t> BestLengths(std::u32string_view text, const Trie& words, double piece_cost) {
  std::vector<size_t> lengths(text.size(), 1);
  std::vector<double> scores(text.size() + 1);
  for (size_t start = text.size(); start-- > 0;) {
    scores[start] = scores[start + 1] - piece_cost;
    words.ForEachPrefix(text.substr(start), [&](size_t length, int64_t) {
      const double score = std::log(length) - piece_cost + scores[start + length];
      if (score < scores[start]) return;  // a tie goes to the longer piece
      scores[start] = score;
      lengths[start] = length;
    });
  }
  return lengths;
}

bool IsAlphanumeric(char32_t c) {
  return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
}

}  // namespace

void Tokenizer::Append(std::u32string_view text, Tokens& tokens) const {
  const auto append_characters = [&](std::u32string_view piece) {
    for (size_t i = 0; i < piece.size(); ++i) {
      tokens.ids.push_back(vocabulary.Find(piece.substr(i, 1)).value_or(unknown_id));
      tokens.lengths.push_back(1);
    }
  };
  if (!words) return append_characters(text);

  const std::vector<size_t> lengths = BestLengths(text, *words, piece_cost);
  for (size_t start = 0, end = 0; start < text.size(); start = end) {
    // Letters and digits that no word has claimed join into one piece.
    while (end < text.size() && lengths[end] == 1 && IsAlphanumeric(text[end])) ++end;
    if (end == start) end += lengths[start];
    const std::u32string_view piece = text.substr(start, end - start);
    if (const auto id = vocabulary.Find(piece)) {
      tokens.ids.push_back(*id);
      tokens.lengths.push_back(piece.size());
    } else {
      append_characters(piece);
    }
  }
}

}  // namespace scull::lac
